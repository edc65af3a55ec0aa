#include "controller/plan/rules.h"

#include <string.h>

#include "controller/plan/job_name.h"
#include "controller/plan/like_fio.h"
#include "proto/bounds.h"
#include "proto/clock.h"
#include "proto/job.h"

static bool writes_when_readonly(const Iolab__Job *job)
{
    return job->readonly && job_does(job, DIR_WRITE);
}

static bool never_ends(const Iolab__Job *job)
{
    return job->time_based && !job->runtime;
}

static bool has_no_size(const Iolab__Job *job)
{
    bool could_exist = job->filename || job->target || job->keep_files;

    return !job->filesize && !(job->size && job->size->has_bytes) && !could_exist;
}

static bool block_exceeds_file(const Iolab__Job *job)
{
    uint64_t block = job_all_block_sizes(job).most;

    if (job->filesize)
        return job->filesize->low < block ||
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
           (job_is_rate_limited(job) || job->thinktime || job_verifies(job));
}

static bool has_two_rates(const Iolab__Job *job)
{
    return (pair_value(job->rate, DIR_READ) && pair_value(job->rate_iops, DIR_READ)) ||
           (pair_value(job->rate, DIR_WRITE) && pair_value(job->rate_iops, DIR_WRITE));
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
    return job->ioengine == IOLAB__ENGINE__ENGINE_MMAP && job_has_buffers(job) &&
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
           (job->ioengine == IOLAB__ENGINE__ENGINE_NULL || !job_has_buffers(job) ||
            job->buffer_data != IOLAB__BUFFER_DATA__BUFFER_DATA_RANDOM);
}

static bool verifies_slivers(const Iolab__Job *job)
{
    return job_verifies(job) && job_does(job, DIR_WRITE) &&
           job_write_unit(job) < LEAST_VERIFIED_UNIT;
}

static const struct {
    bool (*is_broken)(const Iolab__Job *job);
    const char *blamed; /* the first of these options that the job sets gives the place */
    const char *message;
} rules[] = {
    {writes_when_readonly, "rw", "it writes, and readonly is set; drop one of the two"},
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
     "lockstep cannot be combined with rate, thinktime or verify; use roundrobin"},
    {has_two_rates, "rate_iops", "rate and rate_iops both limit one direction; keep one"},
    {reaps_fewer_than_least, "iodepth_batch_complete_max",
     "iodepth_batch_complete_max is below the minimum; raise it"},
    {fills_and_reads, "map_op", "map_op=fill only writes; set rw=write or randwrite"},
    {copies_untouched, "buffer_data",
     "map_op=copy touches the buffers, so they cannot be untouched; use buffer_data=zero"},
    {locks_before_advice, "buffer_lock",
     "map_locked faults pages in before they can be made huge; use buffer_lock=mlock with thp"},
    {verifies_nothing, "verify",
     "verify needs its own data in real buffers; drop buffer_data, map_op or ioengine=null"},
    {verifies_slivers, "verify", "verify needs sizes and steps in multiples of at least 128 bytes"},
};

static const char *place_of(const struct draft_job *written, const char *names, struct arena *arena)
{
    char *rest = arena_strdup(arena, names);

    for (char *name; (name = strsep(&rest, " "));)
        if (written->settings[option_slot(name)])
            return written->settings[option_slot(name)]->place;
    return written->place;
}

/* In fio, bssplit outranks bsrange, and that outranks bs, wherever each is written. */
static int choose_block_option(const struct draft_job *written, struct plan_job *job,
                               struct error *err)
{
    const size_t slots[] = {option_slot("bssplit"), option_slot("bsrange"), option_slot("bs")};
    size_t chosen = MAX_OPTIONS;

    for (size_t i = 0; i < COUNT_OF(slots); i++) {
        const struct setting *rival = written->settings[slots[i]], *leader;

        if (!rival)
            continue;
        leader = chosen < MAX_OPTIONS ? written->settings[chosen] : NULL;
        if (leader && rival->section < leader->section) {
            job->values[slots[i]] = NULL;
        } else if (leader && (!rival->overrides || leader->overrides)) {
            return fail(err, "%s: fio would ignore this %s in favour of the %s at %s; keep one",
                        rival->place, rival->option->name, leader->option->name, leader->place);
        } else {
            if (leader)
                job->values[chosen] = NULL;
            chosen = slots[i];
        }
    }
    return 0;
}

/* Returns whether it dropped any, which may leave others with no effect in their turn. */
static bool drop_idle_values(const struct draft_job *written, struct plan_job *job,
                             const Iolab__Job *message)
{
    bool dropped = false;

    for (size_t slot = 0; slot < option_count; slot++) {
        const struct scope *scope = options[slot].scope;

        if (!job->values[slot])
            continue;
        written->settings[slot]->met = true;
        if (scope && !scope->holds(message)) {
            job->values[slot] = NULL;
            dropped = true;
        }
    }
    return dropped;
}

static void imply_mmap_buffers(struct plan_job *job, const Iolab__Job *message)
{
    static const struct value mapped = {.text = "mmap", .number = IOLAB__MEMORY__MEMORY_MMAP};

    if (message->buffer_lock == IOLAB__BUFFER_LOCK__BUFFER_LOCK_MAP_LOCKED && !message->has_iomem)
        job->values[option_slot("iomem")] = &mapped;
}

static int check(const struct draft_job *written, const Iolab__Job *message,
                 struct case_totals *totals, struct arena *arena, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (rules[i].is_broken(message))
            return fail(err, "%s: job %s: %s", place_of(written, rules[i].blamed, arena),
                        message->name, rules[i].message);
    totals->threads += message->numjobs;
    totals->files += message->numjobs * job_file_count(message);
    if (totals->threads > MAX_THREADS_PER_CASE || totals->files > MAX_FILES_PER_CASE)
        return fail(err,
                    "%s: job %s: jobs that run at one time have at most %d threads and %d open "
                    "files; lower numjobs or nrfiles",
                    place_of(written, "numjobs nrfiles", arena), message->name,
                    MAX_THREADS_PER_CASE, MAX_FILES_PER_CASE);
    return 0;
}

int rules_apply(const struct draft_job *written, struct plan_job *job, struct case_totals *totals,
                struct arena *lasting, struct error *err)
{
    struct arena arena = {0};
    const Iolab__Job *message;
    int status;

    if (choose_block_option(written, job, err))
        return -1;
    like_fio_reread(job);
    for (size_t slot = 0; slot < option_count; slot++)
        if (job->values[slot] && option_is_default(&options[slot], job->values[slot]))
            job->values[slot] = NULL;
    do
        message = plan_job_message(job, NULL, &arena, err);
    while (drop_idle_values(written, job, message));
    for (size_t slot = 0; slot < option_count; slot++)
        if (job->values[slot])
            written->settings[slot]->obeyed = true;
    imply_mmap_buffers(job, message);
    like_fio_imply(written, job, message);
    status = job_name_imply_place(written, job, message, lasting, err)
                 ? -1
                 : check(written, plan_job_message(job, NULL, &arena, err), totals, &arena, err);
    arena_free(&arena);
    return status;
}

int rules_check_all_obeyed(struct draft *draft, struct error *err)
{
    for (size_t i = 0; i < draft->job_count; i++) {
        for (size_t slot = 0; slot < option_count; slot++) {
            struct setting *setting = draft->jobs[i]->settings[slot];
            const struct scope *scope = options[slot].scope;

            if (!setting || !setting->met || setting->obeyed)
                continue;
            error_set(err, ERROR_FAILED, "%s: %s has no effect, since it needs %s", setting->place,
                      setting->option->name, scope->needs);
            if (scope->strict) {
                error_set(err, ERROR_FAILED, "%s; set that, or remove it", err->text);
                if (draft_add_fault(draft, err))
                    return -1;
            } else {
                draft_note(draft, arena_strdup(draft->arena, err->text));
            }
            setting->met = false;
        }
    }
    return 0;
}
