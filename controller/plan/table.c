/*
 * The rows of the option table. An option's bounds are in proto/job_bounds.c, and its choices are
 * the values of its enum in iolab.proto. A default can never change: stored case keys depend on it.
 */
#include "controller/plan/options.h"

#include <inttypes.h>

#include "controller/model/run.h"
#include "controller/plan/plan.h"
#include "controller/plan/program.h"
#include "controller/plan/scopes.h"
#include "proto/bounds.h"

static const char *negated(const struct value *value, struct arena *arena)
{
    (void)arena;
    return value->number ? "0" : "1";
}

static const char *as_it_is(const struct value *value, struct arena *arena)
{
    (void)arena;
    return value->text;
}

static const char *rest_of_100(const struct value *value, struct arena *arena)
{
    return arena_printf(arena, "%" PRIu64, 100 - value->number);
}

static const char *zero_or_random(const struct value *value, struct arena *arena)
{
    (void)arena;
    return value->number ? "zero" : "random";
}

static const char *cpus_of_mask(const struct value *value, struct arena *arena)
{
    struct text cpus = {0};

    for (int cpu = 0; cpu < 64; cpu++)
        if (value->number >> cpu & 1)
            text_join(&cpus, ",", arena_printf(arena, "%d", cpu));
    return text_finish(&cpus, arena);
}

#define OPTION(option_name, option_type, option_default, option_help)                 \
    .name = (option_name), .type = &option_type##_type, .fallback = (option_default), \
    .help = (option_help)

#define SETTING(more) .list = "settings", .traits = ADDED | VERBATIM | (more)
#define SPELLINGS(...)                               \
    .spellings = (const char *const[]){__VA_ARGS__}, \
    .spelling_count = COUNT_OF(((const char *const[]){__VA_ARGS__}))

/* clang-format off */
const struct option options[] = {
    /* the run */
    {OPTION("name", text, NULL, "The job's name in results, in place of its section's."),
     .bounds = {0, MAX_NAME_BYTES}, .traits = NOT_WORK | NO_SWEEP},
    {OPTION("stonewall", boolean, "0", "Start a new group, which runs apart from the jobs before."),
     .aliases = "wait_for_previous", .traits = NOT_WORK | NO_SWEEP},
    {OPTION("role", choice, "measure",
            "With setup, its group runs once on each machine, before the rounds and outside the results."),
     .traits = NOT_WORK | ADDED},
    {OPTION("description", text, NULL, "The plan's question, which heads its answer. The first one counts."),
     .traits = NOT_WORK | NO_SWEEP | PROSE},
    {OPTION("repeat", rounds, NULL,
            "Rounds: 1, or 8 when the plan sweeps. With auto, as many as its questions need."),
     .bounds = {1, MAX_ROUNDS}, .traits = NOT_WORK | NO_SWEEP | ADDED},
    {OPTION("budget", time, NULL, "The most time that repeat=auto may take: 10m if unset. It implies repeat=auto."),
     .bounds = {1, MAX_TIME}, .traits = NOT_WORK | NO_SWEEP | ADDED},
    {OPTION("block_rounds", count, NULL, "Rounds between changes of what is slow to change, such as boot or mkfs. By default it grows with repeat."),
     .bounds = {1, 1000}, .traits = NOT_WORK | NO_SWEEP | ADDED},
    {OPTION("metric", text, NULL, "What its questions are about: metrics of compare, parted by commas."),
     .bounds = {0, MAX_NAME_BYTES}, .traits = NOT_WORK | NO_SWEEP | ADDED},
    {OPTION("by", text, NULL, "The one factor that it asks about, if not each swept option."),
     .bounds = {0, MAX_NAME_BYTES}, .traits = NOT_WORK | NO_SWEEP | ADDED},
    {OPTION("baseline", text, NULL, "The level that the others are set against, if not the first."),
     .bounds = {0, MAX_NAME_BYTES}, .traits = NOT_WORK | NO_SWEEP | ADDED},
    {OPTION("kb_base", kb_base, "1024",
            "With 1000, k, m and g are powers of 1000 in all of the plan, and ki, mi and gi of 1024."),
     .traits = NOT_WORK | NO_SWEEP | LATE},
    {OPTION("schedule", choice, "together",
            "Whether machines start each trial at one instant, go at their own pace, or take turns."),
     .spellings = schedule_names, .spelling_count = SCHEDULE_UNKNOWN,
     .traits = NOT_WORK | NO_SWEEP | ADDED},
    {OPTION("numjobs", count, "1", "Threads that each run the job. Their results are merged. 0 turns the job off."),
     .bounds = {0, MAX_THREADS_PER_CASE}, .traits = CHOOSES_FILES},
    {OPTION("exitall", boolean, "0", "When any thread ends, end its whole group. It holds for every job.")},

    /* what is done */
    {OPTION("like_fio", boolean, "0",
            "Do just what fio 3.33 would, where iolab's defaults differ. A leading `fio` implies it."),
     .traits = ADDED},
    {OPTION("ioengine", choice, "psync", "How I/O is issued."),
     SPELLINGS([IOLAB__ENGINE__ENGINE_LIBAIO] = "libaio|aio"),
     .lacking = "vsync cpuio net netsplice splice ftruncate "
                "falloc e4defrag gfapi gfapi_async mtd sg io_uring_cmd nbd rdma rados rbd "
                "pmemblk dev-dax libpmem http dfs nfs libhdfs libiscsi libzbc libcufile xnvme "
                "windowsaio solarisaio ime_psync ime_psyncv ime_aio cpp_null librpma_apm_client "
                "librpma_apm_server librpma_gpspm_client librpma_gpspm_server"},
    {OPTION("rw", pattern, "read",
            "The access pattern. After a colon: bytes to skip after each sequential operation, or "
            "operations for each random offset."),
     .aliases = "readwrite", SPELLINGS([IOLAB__PATTERN__KIND__READWRITE] = "readwrite|rw")},
    {OPTION("rwmixread", count, "50", "The percentage of a mixed job's operations that are reads."),
     .scope = &scopes[FOR_MIXING]},
    {OPTION("rwmixwrite", count, "50", "The percentage that are writes."),
     .bounds = {0, 100}, .stands_for = "rwmixread", .translate = rest_of_100},
    {OPTION("bs", size_pair, "4k", "The size of each operation; or of reads, then of writes."),
     .aliases = "blocksize"},
    {OPTION("bsrange", range_pair, NULL, "Sizes drawn evenly from the multiples of the least."),
     .aliases = "blocksize_range"},
    {OPTION("bssplit", split, NULL, "Sizes, each with its percentage of the operations.")},
    {OPTION("bs_unaligned", boolean, "0",
            "Draw any size within bsrange."),
     .aliases = "blocksize_unaligned", .scope = &scopes[FOR_SIZE_RANGE], .traits = LATE},
    {OPTION("blockalign", size_pair, NULL,
            "What random offsets are multiples of, if not the least size. It implies norandommap."),
     .aliases = "ba", .scope = &scopes[FOR_RANDOM_ACCESS]},
    {OPTION("random_distribution", distribution, "random",
            "How offsets are spread: zipf:THETA, pareto:H, normal[:PERCENT], zoned:ACCESSES/EXTENT:..."),
     SPELLINGS([IOLAB__DISTRIBUTION__KIND__UNIFORM] = "random"), .lacking = "zoned_abs",
     .scope = &scopes[FOR_RANDOM_ACCESS]},
    {OPTION("norandommap", boolean, "0", "Draw each offset anew, not each block once a pass."),
     .scope = &scopes[FOR_RANDOM_ACCESS]},
    {OPTION("percentage_random", count_pair, "100",
            "The percentage of offsets that are drawn. Each of the rest follows the one before."),
     .scope = &scopes[FOR_RANDOM_ACCESS], .traits = LATE},
    {OPTION("random_generator", choice, "tausworthe",
            "With lfsr, each block is visited once a pass, even with norandommap."),
     SPELLINGS([IOLAB__RANDOM_GENERATOR__RANDOM_GENERATOR_TAUSWORTHE] = "tausworthe|tausworthe64"), .scope = &scopes[FOR_RANDOM_ACCESS], .traits = LATE},
    {OPTION("randrepeat", boolean, "1", "Use the same random sequence in every trial.")},
    {OPTION("allrandrepeat", boolean, "0",
            "That, and write the same data in every trial."),
     .traits = LATE},
    {OPTION("randseed", count, NULL, "The seed of that sequence.")},
    {OPTION("read_iolog", iolog, NULL,
            "Replay this log of fio's, on the files that it names, or on filename."),
     .traits = LATE | VERBATIM},
    {OPTION("replay_redirect", names, NULL,
            "The same as filename."),
     .stands_for = "filename", .translate = as_it_is, .traits = LATE},
    {OPTION("replay_no_stall", boolean, "0",
            "Replay at full speed, and not at the log's pace."),
     .scope = &scopes[FOR_REPLAYING], .traits = LATE},
    {OPTION("replay_time_scale", count, "100",
            "Replay at this percentage of that pace."),
     .scope = &scopes[FOR_REPLAYING], .traits = LATE},

    /* how much, and for how long */
    {OPTION("size", amount, NULL, "The region that a thread uses, shared among its files."), .traits = CHOOSES_FILES},
    {OPTION("filesize", size_range, NULL, "The size of each file."), .traits = CHOOSES_FILES},
    {OPTION("io_size", amount, NULL, "How much to move, if not the region's size."),
     .aliases = "io_limit", .scope = &scopes[FOR_BY_AMOUNT]},
    {OPTION("number_ios", count, "0", "Stop after this many operations, if that comes first."),
     .scope = &scopes[FOR_BY_AMOUNT]},
    {OPTION("offset", amount, "0", "Where in each file the region starts."),
     .aliases = "fileoffset"},
    {OPTION("offset_increment", amount, "0", "Added to the offset for each further thread.")},
    {OPTION("loops", count, "1", "How many times to do it all."), .scope = &scopes[FOR_BY_AMOUNT]},
    {OPTION("runtime", time, "0", "Stop after this long, if that comes first."),
     .aliases = "timeout"},
    {OPTION("time_based", boolean, "0", "Go round again until runtime is up.")},
    {OPTION("ramp_time", time, "0", "Run this long before measuring begins. It counts against size.")},
    {OPTION("startdelay", time_range, "0", "Wait this long after the trial starts.")},
    {OPTION("steadystate", steadiness, NULL,
            "End the job once its rate is this steady: the furthest from the mean, or the slope, as in iops:2%."),
     .aliases = "ss", .traits = LATE},
    {OPTION("steadystate_duration", time, "0",
            "The window in which it must be."),
     .aliases = "ss_dur", .scope = &scopes[FOR_STEADYING], .traits = LATE},
    {OPTION("steadystate_ramp_time", time, "0",
            "How long it runs before the first window."),
     .aliases = "ss_ramp", .scope = &scopes[FOR_STEADYING], .traits = LATE},
    {OPTION("steadystate_check_interval", time, "1s",
            "The length of a sample in that window."),
     .aliases = "ss_interval", .scope = &scopes[FOR_STEADYING], .traits = LATE},

    /* where */
    {OPTION("target", names, NULL, "The targets over which a job's files are dealt in turn."),
     .traits = NOT_WORK | ADDED | CHOOSES_FILES, .scope = &scopes[FOR_PLACED]},
    {OPTION("directory", names, NULL, "Where the files go, within a target."),
     .traits = NOT_WORK | CHOOSES_FILES, .scope = &scopes[FOR_PLACED]},
    {OPTION("filename", names, NULL, "Files or devices that all the job's threads share. Each further one adds to them."),
     .traits = NOT_WORK | CHOOSES_FILES, .scope = &scopes[FOR_WITH_FILES]},
    {OPTION("filename_format", format, NULL,
            "What its files are called, by $jobname, $jobnum and $filenum."),
     .scope = &scopes[FOR_UNNAMED], .traits = NOT_WORK | LATE | VERBATIM | CHOOSES_FILES},
    {OPTION("nrfiles", count, "1", "Files for each thread."),
     .aliases = "nr_files", .traits = CHOOSES_FILES},
    {OPTION("openfiles", count, "0",
            "The most that a thread has open. It opens and closes them as it goes."),
     .scope = &scopes[FOR_WITH_FILES], .traits = LATE},
    {OPTION("file_service_type", service, "roundrobin",
            "Which file is next; after a colon, the operations before moving on. lockstep gives "
            "each file a queue, and each step reaps one request and submits one on every queue."),
     .lacking = "zipf pareto normal gauss"},

    /* files */
    {OPTION("direct", boolean, "0", "Open with O_DIRECT."), .scope = &scopes[FOR_WITH_FILES]},
    {OPTION("buffered", boolean, "1", "The opposite of direct."),
     .stands_for = "direct", .translate = negated},
    {OPTION("sync", choice, "none", "Open with O_SYNC or O_DSYNC."),
     SPELLINGS([IOLAB__OPEN_SYNC__OPEN_SYNC_NONE] = "none|0",
               [IOLAB__OPEN_SYNC__OPEN_SYNC_ALL] = "sync|1",
               [IOLAB__OPEN_SYNC__OPEN_SYNC_DATA] = "dsync"), .scope = &scopes[FOR_UNMAPPED]},
    {OPTION("invalidate", boolean, "1", "Drop the files from the page cache before each trial."),
     .scope = &scopes[FOR_WITH_FILES]},
    {OPTION("fadvise_hint", choice, "1", "Tell the kernel the access pattern, or a given one."),
     SPELLINGS([IOLAB__FILE_ADVICE__FILE_ADVICE_PATTERN] = "1",
               [IOLAB__FILE_ADVICE__FILE_ADVICE_NONE] = "0"), .lacking = "noreuse"},
    {OPTION("fallocate", choice, "native", "How a new file's space is reserved."),
     SPELLINGS([IOLAB__FALLOCATE__FALLOCATE_NONE] = "none|0",
               [IOLAB__FALLOCATE__FALLOCATE_POSIX] = "posix|1"), .scope = &scopes[FOR_WITH_FILES]},
    {OPTION("prefill", boolean, "1", "Write iolab's own files in full before they are used."),
     .traits = ADDED, .scope = &scopes[FOR_WITH_FILES]},
    {OPTION("overwrite", boolean, "0", "Write them in full even with prefill=0."),
     .scope = &scopes[FOR_WITH_FILES]},
    {OPTION("create_fsync", boolean, "1", "Sync a file once it is made."), .scope = &scopes[FOR_WITH_FILES]},
    {OPTION("create_on_open", boolean, "0",
            "Create each file when it is first written, within the measured time."),
     .scope = &scopes[FOR_WITH_FILES], .traits = LATE},
    {OPTION("create_only", boolean, "0",
            "Lay out the files, and do no I/O. Unless a later group uses them, they are kept."),
     .scope = &scopes[FOR_WITH_FILES], .traits = LATE},
    {OPTION("allow_file_create", boolean, "1", "Make files that do not exist."),
     .traits = NOT_WORK, .scope = &scopes[FOR_WITH_FILES]},
    {OPTION("unlink", boolean, "0", "Make iolab's own files anew for each trial."),
     .scope = &scopes[FOR_WITH_FILES]},
    {OPTION("keep_files", boolean, "0", "Keep them for later runs."),
     .traits = NOT_WORK | ADDED, .scope = &scopes[FOR_WITH_FILES]},
    {OPTION("readonly", boolean, "0", "Refuse the plan if any job would write, or names a file that does not exist."),
     .traits = NOT_WORK},
    {OPTION("fsync", count, "0", "Sync after every so many writes."), .scope = &scopes[FOR_WRITING]},
    {OPTION("fdatasync", count, "0", "The same, with fdatasync."), .scope = &scopes[FOR_WRITING]},
    {OPTION("end_fsync", boolean, "0", "Sync when the writing ends, within the measured time."),
     .scope = &scopes[FOR_ENDING]},
    {OPTION("fsync_on_close", boolean, "0",
            "Sync each file when it has had its pass, and is closed."),
     .scope = &scopes[FOR_WRITING_FILES], .traits = LATE},
    {OPTION("sync_file_range", range_sync, NULL,
            "Flags for that call, joined by +; and after a colon, the writes between two calls."),
     .scope = &scopes[FOR_WRITING_FILES], .traits = LATE},
    {OPTION("continue_on_error", choice, "none",
            "Go on after these operations fail with EIO, or do not verify."),
     SPELLINGS([IOLAB__ON_ERROR__ON_ERROR_NONE] = "none|0", [IOLAB__ON_ERROR__ON_ERROR_ALL] = "all|1"), .traits = LATE},
    {OPTION("ignore_error", errors, NULL,
            "Go on after these errors, joined by colons: those of reads, a comma, and those of writes."),
     SPELLINGS("EIO", "ENOSPC", "EDQUOT", "EAGAIN", "EINVAL", "EFBIG", "EILSEQ", "ETIMEDOUT"), .traits = LATE},

    /* queues */
    {OPTION("iodepth", count, "1", "Requests that a thread keeps in flight."), .scope = &scopes[FOR_QUEUED]},
    {OPTION("iodepth_batch", count, "0", "The most to submit in one call; 0 is all that are ready."),
     .aliases = "iodepth_batch_submit", .scope = &scopes[FOR_BATCHING]},
    {OPTION("iodepth_batch_complete_min", count, NULL,
            "Completions to wait for, if not 1; 0 polls."),
     .aliases = "iodepth_batch_complete", .scope = &scopes[FOR_BATCHING]},
    {OPTION("iodepth_batch_complete_max", count, NULL,
            "The most to reap in one call: by default the least if that is given, or else all."),
     .scope = &scopes[FOR_BATCHING]},
    {OPTION("fixedbufs", boolean, "0", "Register the buffers with io_uring."), .scope = &scopes[FOR_IO_URING]},
    {OPTION("registerfiles", boolean, "0", "Register the files with it."), .scope = &scopes[FOR_IO_URING]},
    {OPTION("sqthread_poll", boolean, "0", "Have a kernel thread poll for submissions."),
     .scope = &scopes[FOR_IO_URING]},
    {OPTION("sqthread_poll_cpu", count, NULL,
            "The CPU of that thread."),
     .scope = &scopes[FOR_POLLED], .traits = LATE},
    {OPTION("force_async", count, "0",
            "Have io_uring hand every so-manyth request to a worker thread."),
     .scope = &scopes[FOR_IO_URING], .traits = LATE},
    {OPTION("userspace_reap", boolean, "0",
            "Take libaio's completions from its ring, even where the job says how many to reap."),
     .scope = &scopes[FOR_LIBAIO], .traits = LATE},
    {OPTION("hipri", boolean, "0",
            "Poll for completions."),
     .scope = &scopes[FOR_POLLING], .traits = LATE},
    {OPTION("nowait", boolean, "0",
            "Fail with EAGAIN where an operation would block."),
     .scope = &scopes[FOR_FLAGGED], .traits = LATE},
    {OPTION("latency_target", microseconds, "0",
            "Find the greatest depth, up to iodepth, that keeps latency within this, and measure there."),
     .traits = LATE},
    {OPTION("latency_window", microseconds, "0",
            "How long each depth is tried."),
     .scope = &scopes[FOR_TARGETING], .traits = LATE},
    {OPTION("latency_percentile", percentile, "100",
            "The percentage of operations that must be within the target."),
     .scope = &scopes[FOR_TARGETING], .traits = LATE},

    /* pace */
    {OPTION("rate", size_pair, "0", "Bytes a second, for each thread and direction.")},
    {OPTION("rate_iops", count_pair, "0", "Operations a second, likewise.")},
    {OPTION("rate_process", choice, "linear", "Even gaps between operations, or random ones."),
     .scope = &scopes[FOR_LIMITED]},
    {OPTION("rate_min", size_pair, "0",
            "Fail if, after 2 s, a thread moves fewer bytes a second than this."),
     .aliases = "ratemin", .traits = LATE},
    {OPTION("rate_iops_min", count_pair, "0",
            "The same, in operations."),
     .traits = LATE},
    {OPTION("rate_cycle", milliseconds, "1s",
            "The time over which those are taken."),
     .aliases = "ratecycle", .scope = &scopes[FOR_LEAST_RATE], .traits = LATE},
    {OPTION("thinktime", microseconds, "0", "Let the queue empty, and pause this long.")},
    {OPTION("thinktime_blocks", count, "1", "Operations between such pauses."), .scope = &scopes[FOR_THINKING]},
    {OPTION("cpus_allowed", cpus, NULL, "The CPUs that the threads may run on.")},
    {OPTION("cpumask", count, NULL, "The same as cpus_allowed, with a bit for each CPU."),
     .bounds = {1, MAX_SIZE}, .stands_for = "cpus_allowed", .translate = cpus_of_mask},
    {OPTION("cpus_allowed_policy", choice, "shared", "All share those CPUs, or the group's threads each get one in turn."),
     .scope = &scopes[FOR_BOUND]},
    {OPTION("numa_cpu_nodes", cpus, NULL,
            "The NUMA nodes whose CPUs the threads may run on."),
     .traits = LATE},
    {OPTION("numa_mem_policy", memory_policy, NULL,
            "Where their memory comes from, as in bind:0."),
     .traits = LATE},
    {OPTION("nice", nice, "0",
            "The threads' nice value."),
     .traits = LATE},
    {OPTION("prioclass", count, "0",
            "Their I/O class: 1 is real time, 2 best effort and 3 idle."),
     .traits = LATE},
    {OPTION("prio", count, NULL,
            "Their level within it, from 0, the highest, to 7."),
     .traits = LATE},
    {OPTION("cmdprio_percentage", count_pair, "0",
            "The percentage of requests that have a priority of their own."),
     .scope = &scopes[FOR_PRIORITISING], .traits = LATE},
    {OPTION("cmdprio_bssplit", priority_split, NULL,
            "The same for each size of request, perhaps with its class and level."),
     .scope = &scopes[FOR_PRIORITISING], .traits = LATE},
    {OPTION("cmdprio_class", count_pair, "0",
            "The class of those requests, if not real time."),
     .scope = &scopes[FOR_PRIORITISED], .traits = LATE},
    {OPTION("cmdprio", count_pair, "0",
            "Their level."),
     .scope = &scopes[FOR_PRIORITISED], .traits = LATE},

    /* buffers */
    {OPTION("iomem", choice, "malloc", "Where buffers come from. With mmap each is its own mapping."),
     .aliases = "mem", .lacking = "shm shmhuge cudamalloc", .scope = &scopes[FOR_WITH_BUFFERS]},
    {OPTION("buffer_lock", choice, "none", "Lock the buffers. map_locked implies iomem=mmap."),
     .traits = ADDED, .scope = &scopes[FOR_WITH_BUFFERS]},
    {OPTION("buffer_data", choice, "random",
            "Random bytes, zeros, or buffers that user space never touches. Writes reuse the random "
            "bytes, and so compress in larger records, unless refill_buffers is set."),
     .traits = ADDED},
    {OPTION("zero_buffers", boolean, "0", "The same as buffer_data=zero."),
     .stands_for = "buffer_data", .translate = zero_or_random},
    {OPTION("refill_buffers", boolean, "0", "Fill a buffer anew for each write, so that no data compresses."),
     .scope = &scopes[FOR_RANDOM_DATA]},
    {OPTION("scramble_buffers", boolean, "1", "Change a word of each sector for each write, so that none is a duplicate."),
     .scope = &scopes[FOR_RANDOM_DATA]},
    {OPTION("buffer_pattern", bytes, NULL,
            "Write this over and over, in place of random bytes."),
     .scope = &scopes[FOR_WITH_DATA], .traits = LATE | VERBATIM},
    {OPTION("buffer_compress_percentage", count, "0",
            "How much of each chunk is zeros, or buffer_pattern. The rest is new for each write."),
     .scope = &scopes[FOR_WITH_DATA], .traits = LATE},
    {OPTION("buffer_compress_chunk", count, "512",
            "The bytes of such a chunk; 0 is a whole block."),
     .scope = &scopes[FOR_COMPRESSING], .traits = LATE},
    {OPTION("dedupe_percentage", count, "0",
            "The percentage of blocks that repeat another."),
     .scope = &scopes[FOR_WITH_DATA], .traits = LATE},
    {OPTION("dedupe_mode", choice, "repeat",
            "Whether that is the block before, or any of a working set."),
     .scope = &scopes[FOR_DEDUPING], .traits = LATE},
    {OPTION("dedupe_working_set_percentage", count, "5",
            "The size of that set, as a percentage of size."),
     .scope = &scopes[FOR_WORKING_SET], .traits = LATE},
    {OPTION("dedupe_global", boolean, "0",
            "Draw on the sets of all the threads that have this."),
     .scope = &scopes[FOR_WORKING_SET], .traits = LATE},
    {OPTION("verify", choice, "0", "Write data that can be checked, and check it."),
     SPELLINGS([IOLAB__VERIFY__VERIFY_NONE] = "0|none",
               [IOLAB__VERIFY__VERIFY_XXHASH] = "xxhash|md5|crc64|crc32|crc32c|crc32c-intel|crc16|"
                   "crc7|sha1|sha256|sha512|sha3-224|sha3-256|sha3-384|sha3-512|meta"),
     .lacking = "null", .alias_note = "verify uses xxHash, whichever checksum is named"},
    {OPTION("do_verify", boolean, "1", "With 0, write such data but leave it unchecked."),
     .scope = &scopes[FOR_VERIFYING]},
    {OPTION("verify_pattern", bytes, NULL,
            "The data to write and check. With verify=pattern, or no verify, a block has no header."),
     .traits = LATE | VERBATIM},
    {OPTION("verify_interval", count, "0",
            "Give each so many bytes of a block a header of their own."),
     .scope = &scopes[FOR_CHECKING], .traits = LATE},
    {OPTION("verify_backlog", count, "0",
            "Check after every so many writes, and not only at the end of a pass."),
     .scope = &scopes[FOR_CHECKING_WRITES], .traits = LATE},
    {OPTION("verify_backlog_batch", count, "0",
            "How many blocks to check then, if not all."),
     .scope = &scopes[FOR_BACKLOG], .traits = LATE},
    {OPTION("verify_only", boolean, "0",
            "Write nothing, and check what an earlier run of the job wrote."),
     .scope = &scopes[FOR_CHECKING], .traits = LATE},

    /* mappings */
    {OPTION("map_flags", map_flags, "none", "Flags for mmap, joined by +; or none."),
     .traits = ADDED, .scope = &scopes[FOR_MAPPING]},
    {OPTION("map_advice", choice, "auto",
            "For madvise, too late for pages that map_flags faults in. auto follows fadvise_hint."),
     SPELLINGS([IOLAB__MAP_ADVICE__MAP_ADVICE_UNSET] = "auto"),
     .traits = ADDED, .scope = &scopes[FOR_MAPPING]},
    {OPTION("map_backing", choice, "file",
            "Map a file (shared by default) or anonymous memory (private by default)."),
     .traits = ADDED, .scope = &scopes[FOR_MAPPING]},
    {OPTION("map_op", choice, "copy", "memcpy, memset, or one byte of each page."),
     .traits = ADDED, .scope = &scopes[FOR_MAPPING]},
    {OPTION("map_each", boolean, "0",
            "Map each block before it is used, and unmap it afterwards, as timed operations."),
     .scope = &scopes[FOR_MAPPING], .traits = ADDED},

    /* the machine */
    {OPTION("sysctl.*", setting, NULL, "That sysctl, such as sysctl.vm.dirty_ratio."), SETTING(0)},
    {OPTION("mm.*", setting, NULL, "That file under /sys/kernel/mm, such as mm.transparent_hugepage.enabled."), SETTING(0)},
    {OPTION("queue.*", setting, NULL, "That file in the queue of the job's disk, such as queue.scheduler."), SETTING(0)},
    {OPTION("cpufreq.governor", setting, NULL, "The governor of every CPU."), SETTING(0)},
    {OPTION("cgroup.*", setting, NULL, "A limit on a cgroup that is made for the trial, such as cgroup.memory.max."), SETTING(0)},
    {OPTION("mkfs", setting, NULL, "Make this filesystem on the job's device, or a guest's disk: ext4, xfs or btrfs."), SETTING(SLOW)},
    {OPTION("mount", setting, NULL, "The options to mount it with, joined by +; or defaults."), SETTING(SLOW)},
    {OPTION("knob.*", setting, NULL, "Whatever the program of the agent's --knob does with this value."), SETTING(SLOW)},
    {OPTION("boot", boot, NULL, "The kernel: for a guest an image, a build tree or a Debian package; otherwise a level for the machine's --boot program."),
     .traits = ADDED | SLOW | VERBATIM},
    {OPTION("boot_args", boot, NULL, "More for the kernel's command line; or none."),
     .traits = ADDED | SLOW | VERBATIM},

    /* programs */
    {OPTION("program", program, NULL, "The program to run, which the command line or the agent must allow."),
     .traits = VERBATIM, .scope = &scopes[FOR_EXECUTING]},
    {OPTION("arguments", arguments, NULL,
            "Its arguments, which quotes may group. {NAME} is param.NAME, %n the job's name and %r its runtime."),
     .traits = VERBATIM, .scope = &scopes[FOR_EXECUTING]},
    {OPTION("param.*", param, NULL, "What {NAME} stands for among the arguments. It may be empty."),
     .traits = ADDED | VERBATIM, .scope = &scopes[FOR_EXECUTING]},
    {OPTION("capture.*", capture, NULL,
            "A regular expression that finds a figure in its output, which becomes a metric of this name."),
     .traits = ADDED | VERBATIM | NOT_WORK, .list = "captures", .scope = &scopes[FOR_EXECUTING]},
    {OPTION("grace_time", time, NULL, "How long it has between SIGTERM and SIGKILL, if it is stopped: 1s if unset."),
     .traits = NOT_WORK, .scope = &scopes[FOR_EXECUTING]},

    /* watching */
    {OPTION("stall_below", amount, "20%", "A stall is slower than this: of the usual rate, or bytes a second."),
     .traits = NOT_WORK | ADDED},
    {OPTION("stall_min", time, "100ms", "A stall lasts at least this long."),
     .traits = NOT_WORK | ADDED},
    {OPTION("sample_interval", time, "100ms", "The length of a sample, until a long trial coarsens it."),
     .traits = NOT_WORK | ADDED},
    {OPTION("stacks", choice, "0", "Sample kernel stacks, on and off the CPU. auto does where the agent may."),
     SPELLINGS([IOLAB__STACKS__STACKS_OFF] = "0", [IOLAB__STACKS__STACKS_ON] = "1"),
     .traits = NOT_WORK | ADDED},
    {OPTION("trial_timeout", time, "600s", "Fail a trial that makes no progress for this long, or whose program takes longer."),
     .traits = NOT_WORK | ADDED},
};
/* clang-format on */

const size_t option_count = COUNT_OF(options);

_Static_assert(COUNT_OF(options) <= MAX_OPTIONS, "raise MAX_OPTIONS");
