#include "controller/plan/unlike_fio.h"

#include <sys/stat.h>

#include "common/units.h"
#include "controller/plan/job_name.h"
#include "proto/job.h"
#include "proto/job_rules.h"

/* A job of one case. */
struct subject {
    const Iolab__Job *job;
    const struct draft_job *written;
    struct arena *arena;
    bool shares_earlier_files; /* an earlier job names its files too */
};

static bool sets(const struct subject *subject, const char *option)
{
    return subject->written->settings[option_slot(option)] != NULL;
}

/* The size of a file that it names, as far as can be told from here: 0 if there is none. */
static uint64_t found_size(const struct subject *subject, size_t index)
{
    const Iolab__Job *job = subject->job;
    const char *path = job->filename ? job->filename->names[index] : NULL;
    struct stat about;

    if (!path)
        return job->target && path_is_device(job->target->names[0]) ? UINT64_MAX : 0;
    if (path_is_device(path))
        return UINT64_MAX;
    if (path[0] != '/' && job->directory)
        path = arena_printf(subject->arena, "%s/%s", job->directory->names[0], path);
    return stat(path, &about) ? 0 : (uint64_t)about.st_size;
}

static bool makes_files(const struct subject *subject)
{
    const Iolab__Job *job = subject->job;

    for (size_t i = 0; i < (job->filename ? job->filename->n_names : 1); i++)
        if (!found_size(subject, i))
            return job_has_files(job) && (job->size || job->filesize);
    return false;
}

/* How much of a file each thread uses; 0 if that is not known, or not the same for all. */
static uint64_t region_of(const struct subject *subject, size_t index)
{
    const Iolab__Job *job = subject->job;
    uint64_t whole = job->filesize ? job->filesize->low : found_size(subject, index);
    uint64_t start = amount_bytes(job->offset);

    if (!job->filesize && amount_bytes(job->size))
        return job->size->bytes / job_file_count(job);
    if (whole == UINT64_MAX || start >= whole || amount_is_percent(job->offset) ||
        (job->offset_increment && job->numjobs > 1) ||
        (job->filesize && job->filesize->high != whole))
        return 0;
    return amount_is_percent(job->size) ? MIN(whole - start, percent_of(whole, job->size->percent))
                                        : whole - start;
}

/* The bytes of one pass, or 0 likewise. */
static uint64_t pass_of(const struct subject *subject)
{
    const Iolab__Job *job = subject->job;
    uint64_t total = 0;

    for (size_t i = 0; i < job_file_count(job); i++) {
        uint64_t region = region_of(subject, i);

        if (!region)
            return 0;
        total += region;
    }
    return total;
}

static bool exceeds_pass(const struct subject *subject)
{
    return amount_bytes(subject->job->io_size) > pass_of(subject);
}

static bool repeats_region(const struct subject *subject)
{
    const Iolab__Job *job = subject->job;
    double pass = (double)pass_of(subject), each = pass;

    if (job->time_based || pass == 0)
        return job->time_based || job->loops > 1 || exceeds_pass(subject);
    if (job->size && job->size->bytes)
        each = pass = MIN(pass, (double)job->size->bytes);
    if (job->io_size)
        each = job->io_size->percent ? pass : (double)job->io_size->bytes;
    if (job->number_ios)
        each = MIN(each, (double)job->number_ios * (double)job_all_block_sizes(job).most);
    return each * (double)job->loops > pass;
}

static bool sizes_vary(const Iolab__Job *job)
{
    return job_all_block_sizes(job).least != job_all_block_sizes(job).most;
}

static bool draws_offsets(const Iolab__Job *job)
{
    return job_is_random(job) && !job_has_fio_map(job);
}

static bool syncs_as_it_goes(const Iolab__Job *job)
{
    return job->fsync || job->fdatasync;
}

static bool prefills(const struct subject *subject)
{
    const Iolab__Job *job = subject->job;

    return !sets(subject, "prefill") && !job->overwrite && !job->create_on_open &&
           job_does(job, DIR_WRITE) && !job_fio_reads(job) && !job_maps(job) &&
           makes_files(subject);
}

static bool offsets_new_files(const struct subject *subject)
{
    const Iolab__Job *job = subject->job;

    return (amount_is_percent(job->offset) ||
            (amount_is_percent(job->offset_increment) && job->numjobs > 1)) &&
           makes_files(subject);
}

static bool batches(const struct subject *subject)
{
    const Iolab__Job *job = subject->job;

    return job_depth(job) > 1 && job_engine(job)->batches && !sets(subject, "iodepth_batch") &&
           !sets(subject, "iodepth_batch_complete_min") &&
           !sets(subject, "iodepth_batch_complete_max");
}

static bool invalidates_once(const struct subject *subject)
{
    const Iolab__Job *job = subject->job;
    /* Such a job never comes to the end of a file, so only a queue ends its passes. */
    bool endless = draws_offsets(job) && (job->time_based || !job_is_queued(job));

    return job->invalidate && !job->direct && job_has_files(job) && repeats_region(subject) &&
           !endless;
}

static bool queues_syncs(const struct subject *subject)
{
    return syncs_as_it_goes(subject->job) && job_is_queued(subject->job) &&
           (job_depth(subject->job) > 1 ||
            subject->job->ioengine == IOLAB__ENGINE__ENGINE_POSIXAIO);
}

static bool syncs_mixed(const struct subject *subject)
{
    return syncs_as_it_goes(subject->job) && job_does(subject->job, DIR_READ);
}

static bool syncs_written_files(const struct subject *subject)
{
    return syncs_as_it_goes(subject->job) && job_file_count(subject->job) > 1;
}

/* To fio, a time_based job with one file goes round within a single pass. */
static bool syncs_once_between_passes(const struct subject *subject)
{
    return syncs_as_it_goes(subject->job) && !subject->job->time_based && repeats_region(subject);
}

static bool syncs_once(const struct subject *subject)
{
    const Iolab__Job *job = subject->job;

    return sets(subject, "end_fsync") && job_fio_writes(job) &&
           (job->end_fsync ? repeats_region(subject)
                           : job_is_mixed(job) && !job_does(job, DIR_WRITE));
}

static bool counts_each_loop(const struct subject *subject)
{
    const Iolab__Job *job = subject->job;

    if (job->loops == 1)
        return exceeds_pass(subject) && sets(subject, "do_verify");
    return exceeds_pass(subject) || amount_is_percent(job->io_size) ||
           ((job->io_size || job->number_ios) && repeats_region(subject) && job->filesize);
}

static bool draws_each_loop(const struct subject *subject)
{
    const Iolab__Job *job = subject->job;

    return draws_offsets(job) && job_is_queued(job) && !job->time_based && repeats_region(subject);
}

static bool outlasts_ramp(const struct subject *subject)
{
    return subject->job->ramp_time && !subject->job->time_based;
}

/* The two agree where the steps come out even at the end of a whole file. */
static bool wraps_with_holes(const struct subject *subject)
{
    const Iolab__Job *job = subject->job;
    int64_t step = job->rw ? job->rw->step : 0, block = (int64_t)job_all_block_sizes(job).most;
    uint64_t region = region_of(subject, 0);

    if (!step)
        return false;
    if (job_is_random(job) || job_is_mixed(job) || sizes_vary(job) || job_file_count(job) > 1 ||
        job->offset || job->offset_increment || subject->shares_earlier_files || !region ||
        found_size(subject, 0) > region)
        return true;
    return step < 0 ? step != -2 * block || region % (uint64_t)block
                    : region % (uint64_t)(block + step);
}

/* Whether the region ends in a partial block. A device is assumed to hold whole blocks. */
static bool has_partial_block(const struct subject *subject, size_t index)
{
    const Iolab__Job *job = subject->job;
    uint64_t block = job_all_block_sizes(job).least, region = region_of(subject, index);
    uint64_t whole = job->filesize ? job->filesize->low : found_size(subject, index);

    if (region)
        return region % block;
    return (whole == UINT64_MAX ? MIB : whole) % block || amount_bytes(job->offset) % block ||
           amount_bytes(job->offset_increment) % block;
}

static bool drops_last_block(const struct subject *subject)
{
    const Iolab__Job *job = subject->job;
    bool matters = amount_is_percent(job->io_size) || draws_offsets(job) || job_is_mixed(job) ||
                   repeats_region(subject) || job->offset_increment || job->filesize ||
                   subject->shares_earlier_files;

    for (size_t i = 0; i < (job->filename ? job->filename->n_names : 1); i++)
        if (has_partial_block(subject, i) &&
            (matters || found_size(subject, i) > amount_bytes(job->offset) + region_of(subject, i)))
            return true;
    return false;
}

static bool keeps_size_mix(const struct subject *subject)
{
    return sizes_vary(subject->job) && job_has_fio_map(subject->job);
}

/* fio numbers a file's blocks by one size and places them by another, and so runs off its end. */
static bool stays_in_region(const struct subject *subject)
{
    const Iolab__Job *job = subject->job;
    const Iolab__Distribution *spread = job->random_distribution;
    bool ranks = spread && spread->kind != IOLAB__DISTRIBUTION__KIND__ZONED;

    for (enum direction direction = 0; direction < FIO_DIRECTIONS; direction++)
        if (job_does(job, direction) && (ranks || job_has_fio_map(job)) &&
            (job_alignment(job, direction) != job_least_block(job) ||
             job_block_sizes(job, direction).least != job_least_block(job)))
            return true;
    return false;
}

static bool thinks_by_issue(const struct subject *subject)
{
    return subject->job->thinktime && job_depth(subject->job) > 1;
}

static bool times_from_due(const struct subject *subject)
{
    return job_is_rate_limited(subject->job);
}

static bool verifies(const struct subject *subject)
{
    return job_verifies(subject->job) && subject->job->do_verify;
}

static bool staggers(const struct subject *subject)
{
    const Iolab__Range *delay = subject->job->startdelay;

    return delay && delay->low != delay->high && subject->job->numjobs > 1;
}

static bool has_value(const struct subject *subject, bool fraction)
{
    for (size_t slot = 0; slot < option_count; slot++) {
        const struct setting *setting = subject->written->settings[slot];

        for (size_t i = 0; setting && !(options[slot].traits & ADDED) && i < setting->level_count;
             i++)
            if (fraction ? setting->levels[i].value.has_fraction : setting->levels[i].value.has_kib)
                return true;
    }
    return false;
}

static bool reads_kib(const struct subject *subject)
{
    return has_value(subject, false);
}

static bool reads_fraction(const struct subject *subject)
{
    return has_value(subject, true);
}

static bool raises_small_files(const struct subject *subject)
{
    const Iolab__Job *job = subject->job;

    return job->filesize && job->filesize->low < job_all_block_sizes(job).most;
}

static bool draws_some_offsets(const struct subject *subject)
{
    return subject->job->percentage_random != NULL;
}

/* Each has a row in docs/plans.md. */
static const struct {
    bool (*changes)(const struct subject *subject);
    const char *what;
} differences[] = {
    {prefills, "prefills new files, so writes overwrite"},
    {invalidates_once, "invalidates the cache once, not on every pass"},
    {batches, "submits and reaps in batches"},
    {queues_syncs, "queues each fsync behind its write"},
    {syncs_mixed, "does no fsync after reads"},
    {syncs_written_files, "syncs only files that were written"},
    {syncs_once_between_passes, "does no second fsync between loops"},
    {syncs_once, "does end_fsync once a loop"},
    {counts_each_loop, "does all of io_size or number_ios in each loop"},
    {draws_each_loop, "draws new offsets in each loop"},
    {outlasts_ramp, "starts over if ramp_time uses up size"},
    {wraps_with_holes, "keeps rw's steps within size"},
    {drops_last_block, "leaves out a last block that does not fit"},
    {keeps_size_mix, "keeps the mix of block sizes to the end"},
    {stays_in_region, "does all of size where unlike block sizes would end a pass early"},
    {offsets_new_files, "takes an offset's percentage of the size that a new file will have"},
    {raises_small_files, "makes every file at least a block long"},
    {draws_some_offsets, "keeps no map of blocks under percentage_random"},
    {thinks_by_issue, "counts thinktime_blocks as they are issued"},
    {times_from_due, "counts latency from when the rate made an operation due"},
    {verifies, "syncs before it verifies, after every pass"},
    {staggers, "counts the gaps between startdelays as running time"},
    {reads_kib, "reads KiB, MiB and GiB as powers of 1024, not 1000"},
    {reads_fraction, "reads a number past its decimal point"},
};

static void find_differences(const struct plan_case *which, struct draft_job *const *written,
                             bool *found, bool *is_refused)
{
    for (size_t i = 0; i < which->job_count; i++) {
        struct arena arena = {0};
        struct error unused;
        struct subject subject = {
            plan_job_message(&which->jobs[i], NULL, &arena, &unused), written[i], &arena,
            (i || which->follows) && plan_job_value(&which->jobs[i], "filename")};

        for (const struct job_rule *rule = like_fio_rules; rule->is_broken; rule++)
            *is_refused |= rule->is_broken(subject.job);
        *is_refused |= offsets_new_files(&subject);
        for (size_t k = 0; k < COUNT_OF(differences); k++)
            found[k] =
                found[k] ||
                (!sets(&subject, "like_fio") && !job_is_lockstep(subject.job) &&
                 !job_runs_program(subject.job) && !job_names_files(subject.job) &&
                 !subject.job->read_iolog && subject.job->numjobs &&
                 subject.job->role != IOLAB__ROLE__ROLE_SETUP && differences[k].changes(&subject));
        arena_free(&arena);
    }
}

void unlike_fio_warn(struct plan *plan, const struct draft *draft, const char *obstacle)
{
    bool found[COUNT_OF(differences)] = {0}, is_refused = false;
    struct text line = {0};

    for (size_t i = 0, first = 0; i < plan->case_count; i++) {
        find_differences(&plan->cases[i], draft->jobs + first, found, &is_refused);
        first = (first + plan->cases[i].job_count) % draft->job_count;
    }
    for (size_t k = 0; k < COUNT_OF(differences); k++)
        if (found[k])
            text_join(&line, "; ", differences[k].what);
    if (obstacle)
        *ARENA_PUSH(&plan->arena, plan->warnings, plan->warning_count) =
            arena_printf(&plan->arena, "this runs without like_fio (%s)%s%s", obstacle,
                         line.length ? ", so unlike fio, iolab " : "", text_string(&line));
    else if (line.length)
        *ARENA_PUSH(&plan->arena, plan->warnings, plan->warning_count) =
            arena_printf(&plan->arena, "unlike fio, iolab %s. %s", line.data,
                         is_refused ? "like_fio cannot obey all of this plan"
                                    : "For fio's numbers, add like_fio=1");
    text_free(&line);
}
