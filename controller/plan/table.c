/*
 * The rows of the option table. An option's bounds are in proto/job_bounds.c, and its choices are
 * the values of its enum in iolab.proto. A default can never change: stored case keys depend on it.
 */
#include "controller/plan/options.h"

#include <inttypes.h>

#include "controller/model/run.h"
#include "controller/plan/plan.h"
#include "controller/plan/program.h"
#include "proto/bounds.h"
#include "proto/job.h"

static bool syncs_at_end(const Iolab__Job *job)
{
    return job->like_fio ? job_fio_writes(job) : job_modifies(job);
}

/* To fio, do_verify=0 also means that a job goes over its files only once. */
static bool heeds_do_verify(const Iolab__Job *job)
{
    return job_verifies(job) || (job->like_fio && job->io_size);
}

static bool calls_on_files(const Iolab__Job *job)
{
    return job_has_files(job) && !job_maps(job);
}

static bool uses_io_uring(const Iolab__Job *job)
{
    return job->ioengine == IOLAB__ENGINE__ENGINE_IO_URING;
}

static bool batches(const Iolab__Job *job)
{
    return job_is_queued(job) && !job_is_lockstep(job);
}

static bool ends_by_amount(const Iolab__Job *job)
{
    return !job->time_based;
}

static bool writes_random_data(const Iolab__Job *job)
{
    return job_does(job, DIR_WRITE) && job_has_buffers(job) &&
           job->buffer_data == IOLAB__BUFFER_DATA__BUFFER_DATA_RANDOM;
}

static bool thinks(const Iolab__Job *job)
{
    return job->thinktime > 0;
}

static bool is_bound(const Iolab__Job *job)
{
    return job->cpus_allowed != NULL;
}

static const struct scope writing = {job_modifies, "a job that writes", false};
static const struct scope ending = {syncs_at_end, "a job that writes", false};
static const struct scope mixing = {job_is_mixed, "rw=readwrite or randrw", false};
static const struct scope random_access = {job_is_random, "a random rw", false};
static const struct scope queued = {job_is_queued, "ioengine=libaio, io_uring or posixaio", false};
static const struct scope batching = {batches, "a queued ioengine, outside lockstep", false};
static const struct scope with_files = {job_has_files, "a job with files", false};
static const struct scope placed = {job_uses_target, "a job with files, or a program", false};
static const struct scope executing = {job_runs_program, "ioengine=exec", true};
static const struct scope unmapped = {calls_on_files, "files that are not mapped", false};
static const struct scope by_amount = {ends_by_amount, "a job that is not time_based", false};
static const struct scope limited = {job_is_rate_limited, "rate or rate_iops", false};
static const struct scope thinking = {thinks, "thinktime", false};
static const struct scope random_data = {writes_random_data, "writes of random buffers", false};
static const struct scope bound = {is_bound, "cpus_allowed", false};
static const struct scope verifying = {heeds_do_verify, "verify", false};
static const struct scope with_buffers = {job_has_buffers, "buffers, so map_op=copy", true};
static const struct scope mapping = {job_maps, "ioengine=mmap", true};
static const struct scope io_uring = {uses_io_uring, "ioengine=io_uring", true};

static const char *negated(const struct value *value, struct arena *arena)
{
    (void)arena;
    return value->number ? "0" : "1";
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
    {OPTION("schedule", choice, "together",
            "Whether machines start each trial at one instant, go at their own pace, or take turns."),
     .spellings = schedule_names, .spelling_count = SCHEDULE_UNKNOWN,
     .traits = NOT_WORK | NO_SWEEP | ADDED},
    {OPTION("numjobs", count, "1", "Threads that each run the job. Their results are merged.")},
    {OPTION("exitall", boolean, "0", "When any thread ends, end its whole group. It holds for every job.")},

    /* what is done */
    {OPTION("like_fio", boolean, "0",
            "Do just what fio 3.33 would, where iolab's defaults differ. A leading `fio` implies it."),
     .traits = ADDED},
    {OPTION("ioengine", choice, "psync", "How I/O is issued."),
     SPELLINGS([IOLAB__ENGINE__ENGINE_LIBAIO] = "libaio|aio"),
     .lacking = "vsync pvsync2 cpuio net netsplice splice ftruncate filecreate filestat filedelete "
                "falloc e4defrag gfapi gfapi_async mtd sg io_uring_cmd nbd rdma rados rbd "
                "pmemblk dev-dax libpmem http dfs nfs libhdfs libiscsi libzbc libcufile xnvme "
                "windowsaio solarisaio ime_psync ime_psyncv ime_aio cpp_null librpma_apm_client "
                "librpma_apm_server librpma_gpspm_client librpma_gpspm_server"},
    {OPTION("rw", pattern, "read",
            "The access pattern. After a colon: bytes to skip after each sequential operation, or "
            "operations for each random offset."),
     .aliases = "readwrite", SPELLINGS([IOLAB__PATTERN__KIND__READWRITE] = "readwrite|rw"),
     .lacking = "trim randtrim trimwrite randtrimwrite"},
    {OPTION("rwmixread", count, "50", "The percentage of a mixed job's operations that are reads."),
     .scope = &mixing},
    {OPTION("rwmixwrite", count, "50", "The percentage that are writes."),
     .bounds = {0, 100}, .stands_for = "rwmixread", .translate = rest_of_100},
    {OPTION("bs", size_pair, "4k", "The size of each operation; or of reads, then of writes."),
     .aliases = "blocksize"},
    {OPTION("bsrange", range_pair, NULL, "Sizes drawn evenly from the multiples of the least."),
     .aliases = "blocksize_range"},
    {OPTION("bssplit", split, NULL, "Sizes, each with its percentage of the operations.")},
    {OPTION("blockalign", size_pair, NULL,
            "What random offsets are multiples of, if not the least size. It implies norandommap."),
     .aliases = "ba", .scope = &random_access},
    {OPTION("random_distribution", distribution, "random",
            "How offsets are spread: zipf:THETA, normal[:PERCENT], zoned:ACCESSES/EXTENT:..."),
     SPELLINGS([IOLAB__DISTRIBUTION__KIND__UNIFORM] = "random"), .lacking = "pareto zoned_abs",
     .scope = &random_access},
    {OPTION("norandommap", boolean, "0", "Draw each offset anew, not each block once a pass."),
     .scope = &random_access},
    {OPTION("randrepeat", boolean, "1", "Use the same random sequence in every trial.")},
    {OPTION("randseed", count, NULL, "The seed of that sequence.")},

    /* how much, and for how long */
    {OPTION("size", amount, NULL, "The region that a thread uses, shared among its files.")},
    {OPTION("filesize", size_range, NULL, "The size of each file.")},
    {OPTION("io_size", amount, NULL, "How much to move, if not the region's size."),
     .aliases = "io_limit", .scope = &by_amount},
    {OPTION("number_ios", count, "0", "Stop after this many operations, if that comes first."),
     .scope = &by_amount},
    {OPTION("offset", amount, "0", "Where in each file the region starts."),
     .aliases = "fileoffset"},
    {OPTION("offset_increment", amount, "0", "Added to the offset for each further thread.")},
    {OPTION("loops", count, "1", "How many times to do it all."), .scope = &by_amount},
    {OPTION("runtime", time, "0", "Stop after this long, if that comes first."),
     .aliases = "timeout"},
    {OPTION("time_based", boolean, "0", "Go round again until runtime is up.")},
    {OPTION("ramp_time", time, "0", "Run this long before measuring begins. It counts against size.")},
    {OPTION("startdelay", time_range, "0", "Wait this long after the trial starts.")},

    /* where */
    {OPTION("target", names, NULL, "The targets over which a job's files are dealt in turn."),
     .traits = NOT_WORK | ADDED, .scope = &placed},
    {OPTION("directory", names, NULL, "Where the files go, within a target."),
     .traits = NOT_WORK, .scope = &placed},
    {OPTION("filename", names, NULL, "Files or devices that all the job's threads share."),
     .traits = NOT_WORK, .scope = &with_files},
    {OPTION("nrfiles", count, "1", "Files for each thread."),
     .aliases = "nr_files"},
    {OPTION("file_service_type", service, "roundrobin",
            "Which file is next; after a colon, the operations before moving on. lockstep gives "
            "each file a queue, and each step reaps one request and submits one on every queue."),
     .lacking = "zipf pareto normal gauss"},

    /* files */
    {OPTION("direct", boolean, "0", "Open with O_DIRECT."), .scope = &with_files},
    {OPTION("buffered", boolean, "1", "The opposite of direct."),
     .stands_for = "direct", .translate = negated},
    {OPTION("sync", choice, "none", "Open with O_SYNC or O_DSYNC."),
     SPELLINGS([IOLAB__OPEN_SYNC__OPEN_SYNC_NONE] = "none|0",
               [IOLAB__OPEN_SYNC__OPEN_SYNC_ALL] = "sync|1",
               [IOLAB__OPEN_SYNC__OPEN_SYNC_DATA] = "dsync"), .scope = &unmapped},
    {OPTION("invalidate", boolean, "1", "Drop the files from the page cache before each trial."),
     .scope = &with_files},
    {OPTION("fadvise_hint", choice, "1", "Tell the kernel the access pattern, or a given one."),
     SPELLINGS([IOLAB__FILE_ADVICE__FILE_ADVICE_PATTERN] = "1",
               [IOLAB__FILE_ADVICE__FILE_ADVICE_NONE] = "0"), .lacking = "noreuse"},
    {OPTION("fallocate", choice, "native", "How a new file's space is reserved."),
     SPELLINGS([IOLAB__FALLOCATE__FALLOCATE_NONE] = "none|0",
               [IOLAB__FALLOCATE__FALLOCATE_POSIX] = "posix|1"), .scope = &with_files},
    {OPTION("prefill", boolean, "1", "Write iolab's own files in full before they are used."),
     .traits = ADDED, .scope = &with_files},
    {OPTION("overwrite", boolean, "0", "Write them in full even with prefill=0."),
     .scope = &with_files},
    {OPTION("create_fsync", boolean, "1", "Sync a file once it is made."), .scope = &with_files},
    {OPTION("allow_file_create", boolean, "1", "Make files that do not exist."),
     .traits = NOT_WORK, .scope = &with_files},
    {OPTION("unlink", boolean, "0", "Make iolab's own files anew for each trial."),
     .scope = &with_files},
    {OPTION("keep_files", boolean, "0", "Keep them for later runs."),
     .traits = NOT_WORK | ADDED, .scope = &with_files},
    {OPTION("readonly", boolean, "0", "Refuse the plan if any job would write, or names a file that does not exist."),
     .traits = NOT_WORK},
    {OPTION("fsync", count, "0", "Sync after every so many writes."), .scope = &writing},
    {OPTION("fdatasync", count, "0", "The same, with fdatasync."), .scope = &writing},
    {OPTION("end_fsync", boolean, "0", "Sync when the writing ends, within the measured time."),
     .scope = &ending},

    /* queues */
    {OPTION("iodepth", count, "1", "Requests that a thread keeps in flight."), .scope = &queued},
    {OPTION("iodepth_batch", count, "0", "The most to submit in one call; 0 is all that are ready."),
     .aliases = "iodepth_batch_submit", .scope = &batching},
    {OPTION("iodepth_batch_complete_min", count, NULL,
            "Completions to wait for, if not 1; 0 polls."),
     .aliases = "iodepth_batch_complete", .scope = &batching},
    {OPTION("iodepth_batch_complete_max", count, NULL,
            "The most to reap in one call: by default the least if that is given, or else all."),
     .scope = &batching},
    {OPTION("fixedbufs", boolean, "0", "Register the buffers with io_uring."), .scope = &io_uring},
    {OPTION("registerfiles", boolean, "0", "Register the files with it."), .scope = &io_uring},
    {OPTION("sqthread_poll", boolean, "0", "Have a kernel thread poll for submissions."),
     .scope = &io_uring},

    /* pace */
    {OPTION("rate", size_pair, "0", "Bytes a second, for each thread and direction.")},
    {OPTION("rate_iops", count_pair, "0", "Operations a second, likewise.")},
    {OPTION("rate_process", choice, "linear", "Even gaps between operations, or random ones."),
     .scope = &limited},
    {OPTION("thinktime", microseconds, "0", "Let the queue empty, and pause this long.")},
    {OPTION("thinktime_blocks", count, "1", "Operations between such pauses."), .scope = &thinking},
    {OPTION("cpus_allowed", cpus, NULL, "The CPUs that the threads may run on.")},
    {OPTION("cpus_allowed_policy", choice, "shared", "All share those CPUs, or the group's threads each get one in turn."),
     .scope = &bound},

    /* buffers */
    {OPTION("iomem", choice, "malloc", "Where buffers come from. With mmap each is its own mapping."),
     .aliases = "mem", .lacking = "shm shmhuge cudamalloc", .scope = &with_buffers},
    {OPTION("buffer_lock", choice, "none", "Lock the buffers. map_locked implies iomem=mmap."),
     .traits = ADDED, .scope = &with_buffers},
    {OPTION("buffer_data", choice, "random",
            "Random bytes, zeros, or buffers that user space never touches. Writes reuse the random "
            "bytes, and so compress in larger records, unless refill_buffers is set."),
     .traits = ADDED},
    {OPTION("zero_buffers", boolean, "0", "The same as buffer_data=zero."),
     .stands_for = "buffer_data", .translate = zero_or_random},
    {OPTION("refill_buffers", boolean, "0", "Fill a buffer anew for each write, so that no data compresses."),
     .scope = &random_data},
    {OPTION("scramble_buffers", boolean, "1", "Change a word of each sector for each write, so that none is a duplicate."),
     .scope = &random_data},
    {OPTION("verify", choice, "0", "Write data that can be checked, and check it."),
     SPELLINGS([IOLAB__VERIFY__VERIFY_NONE] = "0|none",
               [IOLAB__VERIFY__VERIFY_XXHASH] = "xxhash|md5|crc64|crc32|crc32c|crc32c-intel|crc16|"
                   "crc7|sha1|sha256|sha512|sha3-224|sha3-256|sha3-384|sha3-512|meta"),
     .lacking = "pattern null", .alias_note = "verify uses xxHash, whichever checksum is named"},
    {OPTION("do_verify", boolean, "1", "With 0, write such data but leave it unchecked."),
     .scope = &verifying},

    /* mappings */
    {OPTION("map_flags", map_flags, "none", "Flags for mmap, joined by +; or none."),
     .traits = ADDED, .scope = &mapping},
    {OPTION("map_advice", choice, "auto",
            "For madvise, too late for pages that map_flags faults in. auto follows fadvise_hint."),
     SPELLINGS([IOLAB__MAP_ADVICE__MAP_ADVICE_UNSET] = "auto"),
     .traits = ADDED, .scope = &mapping},
    {OPTION("map_backing", choice, "file",
            "Map a file (shared by default) or anonymous memory (private by default)."),
     .traits = ADDED, .scope = &mapping},
    {OPTION("map_op", choice, "copy", "memcpy, memset, or one byte of each page."),
     .traits = ADDED, .scope = &mapping},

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
     .traits = VERBATIM, .scope = &executing},
    {OPTION("arguments", arguments, NULL,
            "Its arguments, which quotes may group. {NAME} is param.NAME, %n the job's name and %r its runtime."),
     .traits = VERBATIM, .scope = &executing},
    {OPTION("param.*", param, NULL, "What {NAME} stands for among the arguments. It may be empty."),
     .traits = ADDED | VERBATIM, .scope = &executing},
    {OPTION("capture.*", capture, NULL,
            "A regular expression that finds a figure in its output, which becomes a metric of this name."),
     .traits = ADDED | VERBATIM | NOT_WORK, .list = "captures", .scope = &executing},
    {OPTION("grace_time", time, NULL, "How long it has between SIGTERM and SIGKILL, if it is stopped: 1s if unset."),
     .traits = NOT_WORK, .scope = &executing},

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
