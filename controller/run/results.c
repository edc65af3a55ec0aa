#include "controller/run/results.h"

#include "common/clock.h"
#include "controller/fleet/inspect.h"
#include "controller/run/journal.h"
#include "controller/run/participants.h"
#include "controller/run/setups.h"
#include "controller/run/stacks.h"
#include "proto/bounds.h"
#include "proto/wire.h"

#define PATIENCE_WITH_REFUSALS (10 * SECOND) /* for a reason that may pass */
#define MOST_SPOILT_TRIALS 3
#define NO_REASON "the agent gave no reason"

/* Adds empty results for the jobs that are off, which the agent never had. NULL if unsound. */
static const Iolab__Result *fit_to_case(const Iolab__Result *result, const struct plan_case *which,
                                        struct arena *arena, struct error *err)
{
    Iolab__Result *whole = arena_copy(arena, result, sizeof *result);
    bool may_measure_nothing = false;
    size_t sent = 0;

    whole->n_jobs = 0;
    for (const struct plan_job *job = which->jobs; job < which->jobs + which->job_count; job++) {
        bool is_off = plan_job_is_off(job);

        if (sent < result->n_jobs)
            *ARENA_PUSH(arena, whole->jobs, whole->n_jobs) =
                is_off ? wire_new(arena, &iolab__job_result__descriptor) : result->jobs[sent];
        may_measure_nothing |= plan_job_value(job, "create_only") != NULL;
        sent += !is_off;
    }
    return inspect_result(result, sent, may_measure_nothing, err) ? NULL : whole;
}

/* A trial that has begun cannot catch up with those that it ran with, nor have its files back. */
static bool can_try_again(const struct dispatch *dispatch, const struct member *member)
{
    const struct participant *own = &dispatch->participants[member->index];
    const struct plan *plan = dispatch->setup.plan;

    if (member->state != MEMBER_RUNNING)
        return monotonic_ns() < own->waits_until;
    return own->spoilt < MOST_SPOILT_TRIALS && !plan->cases[member->id.case_index].follows &&
           (plan->schedule != SCHEDULE_TOGETHER || dispatch->members.count == 1);
}

/* What does not pass in time is left for a resume, and so are the later trials of that case. */
static void on_transient_refusal(struct dispatch *dispatch, struct member *member, const char *why,
                                 struct arena *arena)
{
    struct participant *own = &dispatch->participants[member->index];
    bool has_run = member->state == MEMBER_RUNNING;
    struct ending lost = {TRIAL_LOST, NULL};

    own->spoilt += has_run;
    if (!own->waits_until && !has_run && !own->has_waited_in_vain)
        own->waits_until = monotonic_ns() + PATIENCE_WITH_REFUSALS;
    if (!member->close_sent && can_try_again(dispatch, member)) {
        participant_tell(
            dispatch, member,
            arena_printf(arena, "%s: %s", has_run ? "running a trial again" : "waiting", why));
        own->is_put_off = true;
        member_set_state(&dispatch->members, member, MEMBER_PREPARING);
        return;
    }
    participant_tell(dispatch, member, arena_printf(arena, "left for `iolab resume`: %s", why));
    lost.error = arena_strdup(&dispatch->arena, why);
    own->has_waited_in_vain |= !has_run;
    if (!has_run)
        scheduler_bar(&dispatch->scheduler, member->index, member->id.case_index, lost);
    participant_end_trial(dispatch, member, lost, NULL);
}

static void learn_from(struct dispatch *dispatch, const struct member *member,
                       const Iolab__Result *result)
{
    uint64_t *usual = &dispatch->trial_time[member->id.case_index],
             took = monotonic_ns() - member->began;

    for (size_t i = 0; i < result->n_jobs; i++) {
        const Iolab__JobResult *job = result->jobs[i];

        dispatch->participants[member->index].stall_count += job->stall_count;
        for (size_t p = 0; p < job->n_phases; p++)
            if (text_equal(job->phases[p]->name, phase_name(PHASE_CREATE)))
                dispatch->pace.writing_time += job->phases[p]->duration;
    }
    if (result->status == IOLAB__STATUS__STATUS_OK)
        *usual = *usual ? (*usual + took) / 2 : took;
}

/* The text may be NULL. Otherwise it must last until the journal is written. */
static void warn(struct dispatch *dispatch, const struct member *member, const char *text)
{
    if (!text)
        return;
    journal_add(&dispatch->journal,
                (struct event){EVENT_WARNING, member->id.machine, .warning = text});
    participant_tell(dispatch, member, arena_printf(&dispatch->journal.arena, "note: %s", text));
}

/* An agent has at most one warning for each job. */
static void warn_of_trial(struct dispatch *dispatch, const struct member *member,
                          const Iolab__Result *result)
{
    const char *splat =
        boot_find_splat((struct words){(const char **)result->kernel_log, result->n_kernel_log});

    if (splat)
        warn(dispatch, member,
             arena_printf(
                 &dispatch->journal.arena,
                 "the kernel logged '%.160s' during a trial; the view kernel_logs has the rest",
                 splat));
    for (size_t i = 0; i < MIN(result->n_warnings, MAX_JOBS_PER_CASE); i++)
        warn(dispatch, member, result->warnings[i]);
    warn(dispatch, member, stacks_new_warning(&dispatch->participants[member->index], result));
}

static void on_set_up(struct dispatch *dispatch, struct member *member, struct ending ending)
{
    ending = setups_take(dispatch, member->index, ending);
    if (ending.status == TRIAL_OK) {
        participant_prepare(dispatch, member->index);
        return;
    }
    if (ending.status != TRIAL_CANCELLED)
        participant_tell(dispatch, member, ending.error);
    participant_end_trial(dispatch, member, ending, NULL);
}

void results_take(void *context, struct member *member, const Iolab__Result *result,
                  struct arena *arena)
{
    struct dispatch *dispatch = context;
    struct journal *journal = &dispatch->journal;
    bool in_hand = member_has_trial_in_hand(member) && wire_same_trial(result->id, &member->id);
    struct ending ending = {inspect_status(result->status), result->error};
    struct slot slot = {result->id->case_index, result->id->round};
    const struct plan_case *which;
    struct error err;

    if (result->transient && in_hand)
        on_transient_refusal(dispatch, member, ending.error ? ending.error : NO_REASON, arena);
    if (!result->transient && slot.case_index < dispatch->setup.plan->case_count &&
        dispatch->setup.plan->cases[slot.case_index].role == CASE_SETUP) {
        journal_keep_receipt(journal, member, result, arena);
        if (in_hand)
            on_set_up(dispatch, member, ending);
        return;
    }
    if (!scheduler_has(&dispatch->scheduler, slot) || result->transient ||
        (ending.status == TRIAL_CANCELLED && !in_hand))
        return;
    which = &dispatch->setup.plan->cases[slot.case_index];
    journal_keep_receipt(journal, member, result, arena);
    if (!(result = fit_to_case(result, which, &journal->arena, &err)))
        ending = (struct ending){TRIAL_FAILED, arena_strdup(&journal->arena, err.text)};
    if (ending.status == TRIAL_CANCELLED)
        ending.error = dispatch->interrupted ? INTERRUPTED : "its agent cancelled it";
    if (ending.status != TRIAL_OK && !dispatch->interrupted)
        participant_tell(dispatch, member,
                         arena_printf(arena, *which->variant ? "%s (%s): %s" : "%s%s: %s",
                                      trial_status_names[ending.status], which->variant,
                                      ending.error ? ending.error : NO_REASON));
    if (result)
        warn_of_trial(dispatch, member, result);
    if (in_hand && result)
        learn_from(dispatch, member, result);
    if (in_hand)
        participant_end_trial(dispatch, member, ending, result);
    else if (scheduler_settle(&dispatch->scheduler, member->index, slot, ending.status))
        journal_add_trial(dispatch, member->index, &slot, ending, result);
}
