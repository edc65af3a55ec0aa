/* What a job with like_fio may not ask for, since iolab would not do it as fio does. */
#include "proto/job_rules.h"

static bool has_unaligned_range(const Iolab__Job *job)
{
    const Iolab__RangePair *pair = job->bsrange;

    return pair && ((pair->read && pair->read->high % pair->read->low) ||
                    (pair->write && pair->write->high % pair->write->low));
}

static bool has_share_below_one(const Iolab__Split *split, bool or_fraction)
{
    for (enum direction direction = 0; direction < FIO_DIRECTIONS; direction++) {
        Iolab__Share *const *shares;

        for (size_t i = split_shares(split, direction, &shares); i--;)
            if (shares[i]->percent < 1 ||
                (or_fraction && shares[i]->percent != (int)shares[i]->percent))
                return true;
    }
    return false;
}

static bool has_empty_size(const Iolab__Job *job)
{
    return has_share_below_one(job->bssplit, false);
}

static bool has_odd_zone(const Iolab__Job *job)
{
    return job->random_distribution && has_share_below_one(job->random_distribution->zones, true);
}

static bool has_zipf_of_one(const Iolab__Job *job)
{
    return job->random_distribution &&
           job->random_distribution->kind == IOLAB__DISTRIBUTION__KIND__ZIPF &&
           job->random_distribution->parameter == 1;
}

static bool verifies_by_time(const Iolab__Job *job)
{
    return job->time_based && job_verifies(job) && (job->do_verify || !job_fio_writes(job));
}

static bool does_other_operations(const Iolab__Job *job)
{
    return job_does(job, DIR_TRIM) || job_names_files(job);
}

static bool has_files_below_a_block(const Iolab__Job *job)
{
    return job->filesize && job->filesize->low < job_all_block_sizes(job).most;
}

static bool has_its_own_way(const Iolab__Job *job)
{
    return job_opens_as_it_goes(job) || job->sync_file_range || job->bs_unaligned ||
           job->map_each || job->verify_backlog || job->verify_only || job->latency_target ||
           job->read_iolog;
}

const struct job_rule like_fio_rules[] = {
    {job_is_lockstep, "file_service_type", "fio has no lockstep; use roundrobin"},
    {has_unaligned_range, "bsrange",
     "its top is no multiple of its bottom, and fio's sizes would not be aligned; make it one"},
    {has_empty_size, "bssplit", "fio takes a share below 1% for a blank; drop that size"},
    {has_odd_zone, "random_distribution",
     "fio's zones have whole percentages of the accesses, from 1; round them"},
    {has_zipf_of_one, "random_distribution", "fio has no zipf of 1; use zipf:1.01"},
    {verifies_by_time, "verify",
     "with time_based, fio may end without checking anything; use loops"},
    {does_other_operations, "rw ioengine",
     "it follows fio only in reading and writing; choose another rw"},
    {has_files_below_a_block, "filesize",
     "fio leaves out files that are smaller than a block; raise it"},
    {has_its_own_way,
     "openfiles create_on_open fsync_on_close sync_file_range bs_unaligned map_each verify_backlog "
     "verify_only latency_target read_iolog nrfiles",
     "iolab obeys it, but not call for call as fio does; drop it"},
    {0},
};
