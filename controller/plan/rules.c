#include "controller/plan/rules.h"

#include <string.h>

#include "controller/plan/job_name.h"
#include "controller/plan/like_fio.h"
#include "controller/plan/program.h"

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

    for (size_t slot = 0; slot < job->options->count; slot++) {
        const struct scope *scope = job->options->at[slot]->scope;
        const char *needs;

        if (!job->values[slot])
            continue;
        written->settings[slot]->met = true;
        needs = program_option_needs(job->options->at[slot], job, message);
        needs = !needs && scope && !scope->holds(message) ? scope->needs : needs;
        if (needs) {
            written->settings[slot]->needs = needs;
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
    const struct job_rule *broken = job_broken_rule(message, totals);

    if (!broken)
        return 0;
    return fail(err, "%s: job %s: %s", place_of(written, broken->options, arena), message->name,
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
    status = program_check(written, job, err) ||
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
