#include "controller/plan/rules.h"

#include <string.h>

#include "controller/plan/job_name.h"
#include "controller/plan/like_fio.h"
#include "controller/plan/program.h"

const struct setting *rules_blame(const struct draft_job *written, const struct job_rule *rule,
                                  struct arena *arena)
{
    char *rest = arena_strdup(arena, rule->options);

    for (char *name; (name = strsep(&rest, " "));)
        if (written->settings[option_slot(name)])
            return written->settings[option_slot(name)];
    return NULL;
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

#define OF_ANY_LOAD                                                                                \
    "ioengine role numjobs exitall runtime time_based ramp_time loops startdelay target "          \
    "directory filename readonly cpus_allowed cpus_allowed_policy numa_cpu_nodes numa_mem_policy " \
    "nice prio prioclass stall_below stall_min sample_interval trial_timeout stacks "              \
    "rate_iops_min rate_cycle steadystate steadystate_duration steadystate_ramp_time "             \
    "steadystate_check_interval prefill fallocate create_fsync buffer_data "

/* Some kinds of job obey so few options that it is those which are listed. */
static const char *kind_needs(const struct option *option, const Iolab__Job *job)
{
    static const char of_names[] = OF_ANY_LOAD
        "filename_format nrfiles filesize size number_ios rw randrepeat randseed norandommap "
        "random_distribution rate_iops rate_process thinktime thinktime_blocks";
    static const char of_logs[] =
        OF_ANY_LOAD "read_iolog replay_no_stall replay_time_scale like_fio direct sync invalidate "
                    "fadvise_hint overwrite allow_file_create unlink keep_files iodepth "
                    "iodepth_batch iodepth_batch_complete_min iodepth_batch_complete_max fixedbufs "
                    "registerfiles sqthread_poll sqthread_poll_cpu force_async hipri nowait iomem "
                    "buffer_lock refill_buffers scramble_buffers buffer_pattern continue_on_error "
                    "ignore_error rate_min map_flags map_advice";

    if (!protobuf_c_message_descriptor_get_field_by_name(&iolab__job__descriptor, option->name) ||
        option->traits & NO_SWEEP)
        return NULL;
    if (job_names_files(job) && !words_contain(of_names, option->name))
        return "a job that reads or writes";
    return job->read_iolog && !job_names_files(job) && !words_contain(of_logs, option->name)
               ? "a job with no read_iolog"
               : NULL;
}

/* Returns whether it dropped any, which may leave others with no effect in their turn. */
static bool drop_idle_values(const struct draft_job *written, struct plan_job *job,
                             const Iolab__Job *message)
{
    bool dropped = false;

    for (size_t slot = 0; slot < job->options->count; slot++) {
        const struct scope *scope = job->options->at[slot]->scope;
        const char *needs;

        if (!job->values[slot])
            continue;
        written->settings[slot]->met = true;
        needs = program_option_needs(job->options->at[slot], job, message);
        needs = needs ? needs : kind_needs(job->options->at[slot], message);
        needs = !needs && scope && !scope->holds(message) ? scope->needs : needs;
        if (needs) {
            written->settings[slot]->needs = needs;
            job->values[slot] = NULL;
            dropped = true;
        }
    }
    return dropped;
}

/* A pattern alone turns verify on, but not against verify=0. */
static void drop_unused_pattern(const struct draft_job *written, struct plan_job *job)
{
    const struct value *verify = plan_job_value(job, "verify");
    size_t slot = option_slot("verify_pattern");

    if (!verify || verify->number != IOLAB__VERIFY__VERIFY_NONE || !job->values[slot])
        return;
    written->settings[slot]->met = true;
    written->settings[slot]->needs = "a verify other than 0";
    job->values[slot] = NULL;
}

static void imply_mmap_buffers(struct plan_job *job, const Iolab__Job *message)
{
    static const struct value mapped = {.text = "mmap", .number = IOLAB__MEMORY__MEMORY_MMAP};

    if (message->buffer_lock == IOLAB__BUFFER_LOCK__BUFFER_LOCK_MAP_LOCKED && !message->has_iomem)
        job->values[option_slot("iomem")] = &mapped;
}

static int check_trim_sizes(const struct draft_job *written, const struct plan_job *job,
                            const Iolab__Job *message, struct error *err)
{
    for (size_t slot = 0; job_does(message, DIR_TRIM) && slot < option_count; slot++)
        if (written->settings[slot] && !written->settings[slot]->swept &&
            written->settings[slot]->levels->value.sizes_trims)
            return fail(err, "%s: job %s: iolab gives trims the %s of writes; drop its third part",
                        written->settings[slot]->place, job->name, options[slot].name);
    return 0;
}

static int check(const struct draft_job *written, const Iolab__Job *message,
                 struct case_totals *totals, struct arena *arena, struct error *err)
{
    const struct job_rule *broken = job_broken_rule(message, totals);
    const struct setting *blamed = broken ? rules_blame(written, broken, arena) : NULL;

    if (!broken)
        return 0;
    return fail(err, "%s: job %s: %s", blamed ? blamed->place : written->place, message->name,
                broken->message);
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
    drop_unused_pattern(written, job);
    for (size_t slot = 0; slot < job->options->count; slot++)
        if (job->values[slot] && option_is_default(job->options->at[slot], job->values[slot]))
            job->values[slot] = NULL;
    do
        message = plan_job_message(job, NULL, &arena, err);
    while (drop_idle_values(written, job, message));
    for (size_t slot = 0; slot < job->options->count; slot++)
        if (job->values[slot])
            written->settings[slot]->obeyed = true;
    imply_mmap_buffers(job, message);
    like_fio_imply(written, job, message);
    job->names_program =
        message->program && written->settings[option_slot("program")]->place[0] == '-';
    status = program_check(written, job, err) || check_trim_sizes(written, job, message, err) ||
                     job_name_imply_place(written, job, message, lasting, err)
                 ? -1
                 : check(written, plan_job_message(job, NULL, &arena, err), totals, &arena, err);
    arena_free(&arena);
    return status;
}

int rules_check_all_obeyed(struct draft *draft, struct error *err)
{
    for (size_t i = 0; i < draft->job_count; i++) {
        for (size_t slot = 0; slot < draft->options->count; slot++) {
            struct setting *setting = draft->jobs[i]->settings[slot];
            const struct scope *scope = draft->options->at[slot]->scope;

            if (!setting || !setting->met || setting->obeyed)
                continue;
            error_set(err, ERROR_FAILED, "%s: %s has no effect, since it needs %s", setting->place,
                      setting->option->name, setting->needs);
            if (scope && scope->strict) {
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
