#include "controller/plan/scopes.h"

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

static bool queues_data(const Iolab__Job *job)
{
    return job_is_queued(job) && !job_percent(job, DIR_TRIM);
}

static bool takes_flags(const Iolab__Job *job)
{
    return job_engine(job)->takes_flags;
}

static bool can_poll(const Iolab__Job *job)
{
    return takes_flags(job) && job->ioengine != IOLAB__ENGINE__ENGINE_LIBAIO;
}

static bool queues_with_flags(const Iolab__Job *job)
{
    return takes_flags(job) && job_is_queued(job);
}

static bool uses_libaio(const Iolab__Job *job)
{
    return job->ioengine == IOLAB__ENGINE__ENGINE_LIBAIO;
}

static bool has_polling_thread(const Iolab__Job *job)
{
    return job->sqthread_poll;
}

static bool names_its_files(const Iolab__Job *job)
{
    return job_has_files(job) && !job->filename;
}

static bool writes_files(const Iolab__Job *job)
{
    return job_does(job, DIR_WRITE) && calls_on_files(job);
}

static bool has_data(const Iolab__Job *job)
{
    return job_has_files(job) || job_does(job, DIR_WRITE);
}

static bool has_size_range(const Iolab__Job *job)
{
    return job->bsrange != NULL;
}

static bool compresses(const Iolab__Job *job)
{
    return job->buffer_compress_percentage;
}

static bool dedupes(const Iolab__Job *job)
{
    return job->dedupe_percentage;
}

static bool has_working_set(const Iolab__Job *job)
{
    return job->dedupe_mode == IOLAB__DEDUPE_MODE__DEDUPE_MODE_WORKING_SET;
}

static bool checks_own_writes(const Iolab__Job *job)
{
    return job_verifies(job) && job->do_verify && job_does(job, DIR_WRITE);
}

static bool has_backlog(const Iolab__Job *job)
{
    return job->verify_backlog;
}

static bool has_least_rate(const Iolab__Job *job)
{
    return job->rate_min || job->rate_iops_min;
}

static bool awaits_steadiness(const Iolab__Job *job)
{
    return job->steadystate != NULL;
}

static bool has_latency_target(const Iolab__Job *job)
{
    return job->latency_target;
}

static bool replays(const Iolab__Job *job)
{
    return job->read_iolog != NULL;
}

const struct scope scopes[SCOPES] = {
    [FOR_WRITING] = {job_modifies, "a job that writes", false},
    [FOR_ENDING] = {syncs_at_end, "a job that writes", false},
    [FOR_MIXING] = {job_is_mixed, "rw=readwrite or randrw", false},
    [FOR_RANDOM_ACCESS] = {job_is_random, "a random rw", false},
    [FOR_QUEUED] = {queues_data, "reads or writes by ioengine=libaio, io_uring or posixaio", false},
    [FOR_BATCHING] = {batches, "a queued ioengine, outside lockstep", false},
    [FOR_WITH_FILES] = {job_has_files, "a job with files", false},
    [FOR_PLACED] = {job_uses_target, "a job with files, or a program", false},
    [FOR_EXECUTING] = {job_runs_program, "ioengine=exec", true},
    [FOR_UNMAPPED] = {calls_on_files, "files that are not mapped", false},
    [FOR_BY_AMOUNT] = {ends_by_amount, "a job that is not time_based", false},
    [FOR_LIMITED] = {job_is_rate_limited, "rate or rate_iops", false},
    [FOR_THINKING] = {thinks, "thinktime", false},
    [FOR_RANDOM_DATA] = {writes_random_data, "writes of random buffers", false},
    [FOR_BOUND] = {is_bound, "cpus_allowed", false},
    [FOR_VERIFYING] = {heeds_do_verify, "verify", false},
    [FOR_WITH_BUFFERS] = {job_has_buffers, "buffers, so map_op=copy", true},
    [FOR_MAPPING] = {job_maps, "ioengine=mmap", true},
    [FOR_IO_URING] = {uses_io_uring, "ioengine=io_uring", true},
    [FOR_FLAGGED] = {takes_flags, "ioengine=pvsync2, libaio or io_uring", true},
    [FOR_POLLING] = {can_poll, "ioengine=pvsync2 or io_uring", false},
    [FOR_PRIORITISING] = {queues_with_flags, "ioengine=libaio or io_uring", true},
    [FOR_PRIORITISED] = {job_has_priorities, "cmdprio_percentage or cmdprio_bssplit", false},
    [FOR_LIBAIO] = {uses_libaio, "ioengine=libaio", false},
    [FOR_POLLED] = {has_polling_thread, "sqthread_poll", false},
    [FOR_UNNAMED] = {names_its_files, "files, and no filename", false},
    [FOR_WRITING_FILES] = {writes_files, "writes to files that are not mapped", false},
    [FOR_WITH_DATA] = {has_data, "files or writes", false},
    [FOR_SIZE_RANGE] = {has_size_range, "bsrange", false},
    [FOR_COMPRESSING] = {compresses, "buffer_compress_percentage", false},
    [FOR_DEDUPING] = {dedupes, "dedupe_percentage", false},
    [FOR_WORKING_SET] = {has_working_set, "dedupe_mode=working_set", false},
    [FOR_CHECKING] = {job_verifies, "verify", false},
    [FOR_CHECKING_WRITES] = {checks_own_writes, "verify, in a job that writes", false},
    [FOR_BACKLOG] = {has_backlog, "verify_backlog", false},
    [FOR_LEAST_RATE] = {has_least_rate, "rate_min or rate_iops_min", false},
    [FOR_STEADYING] = {awaits_steadiness, "steadystate", false},
    [FOR_TARGETING] = {has_latency_target, "latency_target", false},
    [FOR_REPLAYING] = {replays, "read_iolog", false},
};
