#include "proto/job_rules.h"

#include "proto/bounds.h"
#include "proto/file_names.h"
#include "proto/program.h"

#define QUOTED(text) #text
#define DIGITS_OF(number) QUOTED(number)

static bool engine_lacks_operation(const Iolab__Job *job)
{
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        if (job_does(job, direction) && !(job_engine(job)->operations & OPERATION_BIT(direction)))
            return true;
    return false;
}

static bool writes_when_readonly(const Iolab__Job *job)
{
    return job->readonly && job_modifies(job);
}

static bool never_ends(const Iolab__Job *job)
{
    return job->time_based && !job->runtime;
}

static bool has_no_size(const Iolab__Job *job)
{
    bool could_exist = job->filename || job->target || job->keep_files || job->filename_format ||
                       job_runs_program(job) || job_names_files(job) || job->read_iolog;

    return !job->filesize && !(job->size && job->size->has_bytes) && !could_exist;
}

static bool block_exceeds_file(const Iolab__Job *job)
{
    uint64_t block = job_all_block_sizes(job).most;

    if (job_names_files(job) || job->read_iolog)
        return false;
    if (job->filesize)
        return job->filesize->high < block ||
               (job->size && job->size->has_bytes && job->size->bytes < block);
    return job->size && job->size->has_bytes && job->size->bytes / job_file_count(job) < block;
}

static bool counts_files_twice(const Iolab__Job *job)
{
    return job->filename && job->nrfiles > 1 && job->nrfiles != job->filename->n_names;
}

static bool keeps_and_unlinks(const Iolab__Job *job)
{
    return job->keep_files && job->unlink;
}

static bool lockstep_lacks_queue(const Iolab__Job *job)
{
    return job_is_lockstep(job) && (!job_is_queued(job) || job->iodepth < job_file_count(job));
}

static bool lockstep_is_paced(const Iolab__Job *job)
{
    return job_is_lockstep(job) &&
           (job_is_rate_limited(job) || job->thinktime || job_verifies(job) ||
            job->latency_target || job->sync_file_range || job_does(job, DIR_TRIM) ||
            job_opens_as_it_goes(job));
}

static bool has_two_rates(const Iolab__Job *job)
{
    return (pair_value(job->rate, DIR_READ) && pair_value(job->rate_iops, DIR_READ)) ||
           (pair_value(job->rate, DIR_WRITE) && pair_value(job->rate_iops, DIR_WRITE));
}

static bool asks_more_than_its_limit(const Iolab__Job *job)
{
    for (enum direction direction = 0; direction < FIO_DIRECTIONS; direction++) {
        uint64_t bytes = pair_value(job->rate, direction),
                 ops = pair_value(job->rate_iops, direction);

        if (job_does(job, direction) && ((bytes && pair_value(job->rate_min, direction) > bytes) ||
                                         (ops && pair_value(job->rate_iops_min, direction) > ops)))
            return true;
    }
    return false;
}

static bool reaps_fewer_than_least(const Iolab__Job *job)
{
    return job->iodepth_batch_complete_max &&
           job->iodepth_batch_complete_max < job->iodepth_batch_complete_min;
}

static bool fills_and_reads(const Iolab__Job *job)
{
    return job->map_op == IOLAB__MAP_OP__MAP_OP_FILL && job_does(job, DIR_READ);
}

static bool copies_untouched(const Iolab__Job *job)
{
    return job_maps(job) && job_has_buffers(job) &&
           job->buffer_data == IOLAB__BUFFER_DATA__BUFFER_DATA_UNTOUCHED;
}

static bool locks_before_advice(const Iolab__Job *job)
{
    return job->iomem == IOLAB__MEMORY__MEMORY_THP &&
           job->buffer_lock == IOLAB__BUFFER_LOCK__BUFFER_LOCK_MAP_LOCKED;
}

static bool verifies_nothing(const Iolab__Job *job)
{
    return job_verifies(job) &&
           (job_engine(job)->moves_nothing || !job_has_buffers(job) ||
            job->buffer_data != IOLAB__BUFFER_DATA__BUFFER_DATA_RANDOM || job_shapes_data(job) ||
            job->map_each || job_percent(job, DIR_TRIM));
}

static bool verifies_tiny_units(const Iolab__Job *job)
{
    return job_verifies(job) && job_does(job, DIR_WRITE) && !job_verifies_bare_pattern(job) &&
           job_write_unit(job) < LEAST_VERIFIED_UNIT;
}

static bool lacks_program(const Iolab__Job *job)
{
    return job_runs_program(job) && !(job->program && *job->program);
}

static bool has_too_many_copies(const Iolab__Job *job)
{
    return job_runs_program(job) && job->numjobs > MAX_PROGRAM_COPIES;
}

static bool runs_when_readonly(const Iolab__Job *job)
{
    return job->readonly && job_runs_program(job);
}

static bool names_a_file_set(const Iolab__Job *job)
{
    return job_has_file_set(job) &&
           (job->filename || (job->numjobs > 1 && job_shares_files(job)) ||
            (job->nrfiles > 1 && !file_format_has(job->filename_format, "$filenum")));
}

static bool keeps_a_file_set(const Iolab__Job *job)
{
    return job_has_file_set(job) && (job->keep_files || job->create_only || job_only_verifies(job));
}

static bool repeats_what_is_done_once(const Iolab__Job *job)
{
    return job_names_files(job) && job_modifies(job) &&
           (job->time_based || job->loops > 1 || job->ramp_time);
}

static bool must_keep_files_open(const Iolab__Job *job)
{
    return job_opens_as_it_goes(job) && (job_maps(job) || job->registerfiles || job->read_iolog);
}

static bool reads_new_files(const Iolab__Job *job)
{
    return job->create_on_open && job_percent(job, DIR_WRITE) < 100;
}

static bool is_direct_and_unaligned(const Iolab__Job *job)
{
    return job->bs_unaligned && job->direct;
}

static bool shapes_other_data(const Iolab__Job *job)
{
    return job_shapes_data(job) && job->buffer_data != IOLAB__BUFFER_DATA__BUFFER_DATA_RANDOM;
}

static bool lacks_pattern(const Iolab__Job *job)
{
    return job->verify == IOLAB__VERIFY__VERIFY_PATTERN && !job->verify_pattern;
}

/* A pattern starts anew with each write. */
static bool patterns_could_clash(const Iolab__Job *job)
{
    return job_verifies_bare_pattern(job) && job_does(job, DIR_WRITE) &&
           job_write_unit(job) != job_block_sizes(job, DIR_WRITE).most &&
           (job->verify_pattern->has_offset_at ||
            job_write_unit(job) % job->verify_pattern->bytes.len);
}

static bool has_odd_interval(const Iolab__Job *job)
{
    return job->verify_interval && job_does(job, DIR_WRITE) &&
           job_block_sizes(job, DIR_WRITE).step % job->verify_interval;
}

static bool polls_what_it_cannot(const Iolab__Job *job)
{
    return job->hipri && job->ioengine == IOLAB__ENGINE__ENGINE_IO_URING &&
           (!job->direct || job->fsync || job->fdatasync);
}

static bool has_two_priority_mixes(const Iolab__Job *job)
{
    return job->cmdprio_percentage && job->cmdprio_bssplit;
}

static bool is_bound_twice(const Iolab__Job *job)
{
    return job->cpus_allowed && job->numa_cpu_nodes;
}

static bool has_bad_steady_window(const Iolab__Job *job)
{
    uint64_t samples = job->steadystate_duration / job->steadystate_check_interval;

    return job->steadystate && (samples < 2 || samples > MAX_STEADY_SAMPLES);
}

static bool cannot_search(const Iolab__Job *job)
{
    return job->latency_target && (!job->latency_window || job_verifies(job));
}

static bool misdirects_log(const Iolab__Job *job)
{
    return job->read_iolog && job_file_count(job) != 1 &&
           job_file_count(job) != job->read_iolog->n_ends;
}

static const struct job_rule rules[] = {
    {lacks_program, "ioengine", "ioengine=exec needs a program; add one, such as program=./repro"},
    {has_too_many_copies, "numjobs",
     "a job runs at most " DIGITS_OF(MAX_PROGRAM_COPIES) " copies of a program; lower numjobs"},
    {runs_when_readonly, "readonly",
     "a program may write, and readonly is set; drop one of the two"},
    {engine_lacks_operation, "ioengine rw",
     "its ioengine cannot do that kind of operation; choose another ioengine or rw"},
    {writes_when_readonly, "rw read_iolog readonly",
     "it writes, and readonly is set; drop one of the two"},
    {never_ends, "time_based", "time_based needs a runtime; add one, such as runtime=30s"},
    {has_no_size, "size", "it has no size; add one, such as size=1g, or name an existing file"},
    {block_exceeds_file, "bssplit bsrange bs filesize size",
     "a block is larger than each file's share of size; lower bs, or raise size"},
    {counts_files_twice, "nrfiles",
     "nrfiles disagrees with the names in filename; drop one of the two"},
    {keeps_and_unlinks, "keep_files", "keep_files contradicts unlink; drop one of the two"},
    {lockstep_lacks_queue, "file_service_type",
     "lockstep needs a queue for each file; use ioengine=libaio, io_uring or posixaio, and an "
     "iodepth of at least nrfiles"},
    {lockstep_is_paced, "file_service_type",
     "lockstep only reads, writes and syncs, at full speed, on files that stay open, with no "
     "verify; use roundrobin"},
    {has_two_rates, "rate_iops", "rate and rate_iops both limit one direction; keep one"},
    {asks_more_than_its_limit, "rate_min rate_iops_min",
     "its least rate is above its limit; lower that, or raise the limit"},
    {reaps_fewer_than_least, "iodepth_batch_complete_max",
     "iodepth_batch_complete_max is below the minimum; raise it"},
    {fills_and_reads, "map_op", "map_op=fill only writes; set rw=write or randwrite"},
    {copies_untouched, "buffer_data",
     "map_op=copy touches the buffers, so they cannot be untouched; use buffer_data=zero"},
    {locks_before_advice, "buffer_lock",
     "map_locked faults pages in before they can be made huge; use buffer_lock=mlock with thp"},
    {verifies_nothing, "verify",
     "verify needs to read or write its own data, in real buffers; drop what else decides the "
     "data, or map_op, map_each or ioengine=null"},
    {verifies_tiny_units, "verify",
     "verify needs sizes and steps in multiples of at least 128 bytes"},
    {names_a_file_set, "filename filename_format",
     "each of its files needs a name of its own; drop filename, and have $jobnum and $filenum in "
     "any filename_format"},
    {keeps_a_file_set, "keep_files create_only verify",
     "so many files are made anew for each trial, and cannot be kept or checked later; lower "
     "nrfiles"},
    {repeats_what_is_done_once, "time_based loops ramp_time",
     "a file is created or deleted only once; raise nrfiles in place of time_based, loops or "
     "ramp_time"},
    {must_keep_files_open, "openfiles create_on_open fsync_on_close nrfiles",
     "mmap, registerfiles and read_iolog open every file beforehand; drop that, or drop openfiles, "
     "create_on_open and fsync_on_close, and have at most " DIGITS_OF(MAX_FILES_PER_CASE) " files"},
    {reads_new_files, "create_on_open",
     "a file that is created as it is opened is empty; set rw=write or randwrite, or drop "
     "create_on_open"},
    {is_direct_and_unaligned, "bs_unaligned",
     "direct I/O needs aligned sizes; drop bs_unaligned or direct"},
    {shapes_other_data, "buffer_data",
     "buffer_data and zero_buffers contradict a pattern, or a percentage to compress or dedupe; "
     "keep one"},
    {lacks_pattern, "verify", "verify=pattern needs one; add it, such as verify_pattern=0xaa55"},
    {patterns_could_clash, "verify_pattern",
     "writes of unlike sizes would put different bytes in one place; use one bs, or add "
     "verify=crc32c"},
    {has_odd_interval, "verify_interval",
     "verify_interval must divide every block size; change it"},
    {polls_what_it_cannot, "hipri",
     "io_uring polls only for direct reads and writes; set direct=1, and drop fsync and fdatasync"},
    {has_two_priority_mixes, "cmdprio_bssplit",
     "cmdprio_percentage and cmdprio_bssplit both choose requests; keep one"},
    {is_bound_twice, "numa_cpu_nodes",
     "cpus_allowed and numa_cpu_nodes both choose CPUs; keep one"},
    {has_bad_steady_window, "steadystate_duration steadystate",
     "steadystate needs a window of 2 to " DIGITS_OF(
         MAX_STEADY_SAMPLES) " samples; set one, such as steadystate_duration=30s"},
    {cannot_search, "latency_target",
     "latency_target needs a latency_window, such as 5s, and cannot verify"},
    {misdirects_log, "filename",
     "filename must name one file for all of the log, or as many as the log has"},
    {0},
};

/* clang-format off */
static const struct job_rule too_many_in_case = {
    NULL, "numjobs nrfiles",
    "jobs that run at one time have at most " DIGITS_OF(MAX_THREADS_PER_CASE) " threads and "
    DIGITS_OF(MAX_FILES_PER_CASE) " files, or " DIGITS_OF(MAX_FILES_IN_SETS) " in jobs that each have "
    "more than that; lower numjobs or nrfiles"};
/* clang-format on */

static const struct job_rule *first_broken(const struct job_rule *rule, const Iolab__Job *job)
{
    while (rule->is_broken && !rule->is_broken(job))
        rule++;
    return rule->is_broken ? rule : NULL;
}

const struct job_rule *job_broken_rule(const Iolab__Job *job, struct case_totals *totals)
{
    const struct job_rule *broken = first_broken(rules, job);

    totals->threads += job->numjobs;
    *(job_has_file_set(job) ? &totals->files_in_sets : &totals->files) +=
        job->numjobs * job_file_count(job);
    if (!broken && (totals->threads > MAX_THREADS_PER_CASE || totals->files > MAX_FILES_PER_CASE ||
                    totals->files_in_sets > MAX_FILES_IN_SETS))
        return &too_many_in_case;
    return broken;
}

int case_validate(const Iolab__Case *workload, struct error *err)
{
    struct case_totals totals = {0};

    if (!workload || !workload->n_jobs || workload->n_jobs > MAX_JOBS_PER_CASE)
        return refuse(err, "a case has from 1 to %d jobs", MAX_JOBS_PER_CASE);
    if (wire_check_known(&workload->base, err))
        return fail_at(err, "%s", "the agent");
    for (size_t i = 0; i < workload->n_jobs; i++) {
        const Iolab__Job *job = workload->jobs[i];
        const char *option = job_option_out_of_bounds(job);
        const struct job_rule *broken;

        if (option)
            return refuse(err, "job %zu is out of bounds in %s; check it with iolab plan", i + 1,
                          option);
        if ((broken = job_broken_rule(job, &totals)))
            return refuse(err, "job %s: %s", job->name, broken->message);
        if (job->like_fio && (broken = first_broken(like_fio_rules, job)))
            return refuse(err, "job %s: like_fio cannot obey its %s: %s", job->name,
                          broken->options, broken->message);
    }
    return 0;
}

size_t case_thread_count(const Iolab__Case *workload)
{
    size_t count = 0;

    for (size_t i = 0; i < workload->n_jobs; i++)
        count += (size_t)workload->jobs[i]->numjobs;
    return count;
}
