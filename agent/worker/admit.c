#include "agent/worker/admit.h"

#include <string.h>

#include "proto/bounds.h"
#include "proto/clock.h"
#include "proto/job.h"
#include "proto/wire.h"

static bool within(uint64_t value, uint64_t least, uint64_t most)
{
    return value >= least && value <= most;
}

static bool amount_ok(const Iolab__Amount *amount, uint32_t most_percent)
{
    return !amount || (amount->has_bytes != amount->has_percent && amount->bytes <= MAX_SIZE &&
                       amount->percent <= most_percent);
}

static bool range_ok(const Iolab__Range *range, uint64_t least, uint64_t most)
{
    return !range || (within(range->low, least, most) && within(range->high, range->low, most));
}

static bool pair_ok(const Iolab__Pair *pair, uint64_t most)
{
    return !pair || (pair->read <= most && pair->write <= most);
}

static bool names_ok(const Iolab__Names *names)
{
    for (size_t i = 0; names && i < names->n_names; i++)
        if (!within(strlen(names->names[i]), 1, 4095))
            return false;
    return !names || within(names->n_names, 1, MAX_FILES_PER_CASE);
}

static bool split_ok(const Iolab__Split *split, uint64_t most)
{
    for (enum direction direction = 0; direction < DATA_DIRECTIONS; direction++) {
        Iolab__Share *const *shares;
        size_t count = split_shares(split, direction, &shares);

        for (size_t i = 0; i < count; i++)
            if (i >= MAX_SHARES || !within(shares[i]->value, 1, most) ||
                !(shares[i]->percent >= 0 && shares[i]->percent <= 100))
                return false;
    }
    return true;
}

static bool blocks_ok(const Iolab__Job *job)
{
    if (!pair_ok(job->bs, MAX_BLOCK_SIZE) || !pair_ok(job->blockalign, MAX_SIZE) ||
        !split_ok(job->bssplit, MAX_BLOCK_SIZE) ||
        (job->bsrange && (!range_ok(job->bsrange->read, 1, MAX_BLOCK_SIZE) ||
                          !range_ok(job->bsrange->write, 1, MAX_BLOCK_SIZE))))
        return false;
    for (enum direction direction = 0; direction < DATA_DIRECTIONS; direction++)
        if (job_block_sizes(job, direction).step != job_block_sizes(job, direction).least)
            return false;
    return !job->rw || (job->rw->step <= (int64_t)MAX_SIZE && job->rw->step >= -(int64_t)MAX_SIZE);
}

static bool extent_ok(const Iolab__Job *job)
{
    return amount_ok(job->size, 100) && amount_ok(job->io_size, 1000) &&
           amount_ok(job->offset, 100) && amount_ok(job->offset_increment, 100) &&
           range_ok(job->filesize, 1, MAX_SIZE) && within(job->loops, 1, UINT32_MAX) &&
           job->number_ios <= MAX_SIZE;
}

static bool times_ok(const Iolab__Job *job)
{
    return job->runtime <= MAX_TIME && (job->runtime || !job->time_based) &&
           job->ramp_time <= MAX_TIME && range_ok(job->startdelay, 0, MAX_TIME) &&
           job->thinktime <= MAX_TIME && job->thinktime_blocks >= 1 &&
           within(job->stall_min, MILLISECOND, MAX_TIME) && amount_ok(job->stall_below, 100) &&
           within(job->sample_interval, MILLISECOND, MAX_TIME) &&
           within(job->trial_timeout, MILLISECOND, MAX_TIME);
}

static bool distribution_ok(const Iolab__Distribution *distribution)
{
    return !distribution || (distribution->parameter >= 0 && distribution->parameter <= 100 &&
                             split_ok(distribution->zones, 100));
}

static bool cpus_ok(const Iolab__Numbers *cpus)
{
    for (size_t i = 0; cpus && i < cpus->n_numbers; i++)
        if (cpus->numbers[i] >= MAX_CPUS)
            return false;
    return !cpus || within(cpus->n_numbers, 1, MAX_CPUS);
}

static bool lockstep_ok(const Iolab__Job *job)
{
    return !job_is_lockstep(job) ||
           (job_is_queued(job) && job->iodepth >= job_file_count(job) && !job_verifies(job) &&
            !job_is_rate_limited(job) && !job->thinktime && !job->like_fio);
}

/* fio's way of drawing a size goes on until one fits, and only the least is sure to. */
static bool like_fio_ok(const Iolab__Job *job)
{
    for (enum direction direction = 0; job->like_fio && direction < DATA_DIRECTIONS; direction++) {
        Iolab__Share *const *shares;
        size_t count = split_shares(job->bssplit, direction, &shares);
        double sum = 0;

        for (size_t i = 0; i < count; i++)
            if (shares[i]->percent < 1 || (sum += shares[i]->percent) > 100.001)
                return false;
    }
    return true;
}

static bool verify_ok(const Iolab__Job *job)
{
    return !job_verifies(job) ||
           (job_has_buffers(job) &&
            (!job_does(job, DIR_WRITE) || job_write_unit(job) >= LEAST_VERIFIED_UNIT));
}

/* The first thing wrong with a job, or NULL. */
static const char *flaw_of(const Iolab__Job *job)
{
    if (!job->name || !job->file_stem || !names_ok(job->filename) || !names_ok(job->directory) ||
        !names_ok(job->target))
        return "its names";
    if (!within(job->numjobs, 1, MAX_THREADS_PER_CASE) || !within(job->iodepth, 1, MAX_IODEPTH) ||
        !within(job->nrfiles, 1, MAX_FILES_PER_CASE) || job->rwmixread > 100)
        return "numjobs, iodepth, nrfiles or rwmixread";
    if (!blocks_ok(job))
        return "its block sizes";
    if (!extent_ok(job))
        return "its sizes or offsets";
    if (!times_ok(job))
        return "its times";
    if (!distribution_ok(job->random_distribution) || !cpus_ok(job->cpus_allowed))
        return "random_distribution or cpus_allowed";
    if (!lockstep_ok(job) || !verify_ok(job) || !like_fio_ok(job))
        return "lockstep, verify or like_fio, with its other options";
    if (job_does(job, DIR_WRITE) && job->readonly)
        return "readonly, since it writes";
    if (job_does(job, DIR_READ) && job->map_op == IOLAB__MAP_OP__MAP_OP_FILL)
        return "map_op=fill, since it reads";
    return NULL;
}

size_t case_thread_count(const Iolab__Case *workload)
{
    size_t count = 0;

    for (size_t i = 0; i < workload->n_jobs; i++)
        count += (size_t)workload->jobs[i]->numjobs;
    return count;
}

int admit_case(const Iolab__Case *workload, struct error *err)
{
    uint64_t files = 0;

    if (!workload || !within(workload->n_jobs, 1, MAX_JOBS_PER_CASE))
        return refuse(err, "a case has from 1 to %d jobs", MAX_JOBS_PER_CASE);
    if (wire_check_known(&workload->base, err))
        return fail_at(err, "%s", "the agent");
    for (size_t i = 0; i < workload->n_jobs; i++) {
        const char *flaw = flaw_of(workload->jobs[i]);

        if (flaw)
            return refuse(err, "job %zu is out of bounds in %s; check it with iolab plan", i + 1,
                          flaw);
        files += workload->jobs[i]->numjobs * job_file_count(workload->jobs[i]);
    }
    if (case_thread_count(workload) > MAX_THREADS_PER_CASE || files > MAX_FILES_PER_CASE)
        return refuse(err, "a case has at most %d threads and %d files; lower numjobs or nrfiles",
                      MAX_THREADS_PER_CASE, MAX_FILES_PER_CASE);
    return 0;
}
