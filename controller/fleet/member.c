#include "controller/fleet/member.h"

#include "controller/fleet/inspect.h"
#include "controller/fleet/turns.h"
#include "controller/fleet/volumes.h"
#include "proto/units.h"
#include "proto/wire.h"

#define BUSY_RETRY (300 * MILLISECOND)
#define SILENCE_GRACE (10 * SECOND)
#define PATIENCE_WITH_REFUSALS (10 * SECOND) /* for a reason that may pass */
#define MOST_SPOILT_TRIALS 3

static size_t index_of(const struct dispatch *dispatch, const struct member *member)
{
    return (size_t)(member - dispatch->members);
}

void member_set_state(struct dispatch *dispatch, struct member *member, enum member_state state)
{
    dispatch->in_state[member->state]--;
    dispatch->in_state[state]++;
    member->state = state;
}

static void tell(const struct dispatch *dispatch, const struct member *member, const char *text)
{
    const struct dispatch_hooks *hooks = &dispatch->setup.hooks;

    hooks->trouble(hooks->context, member->link->machine->name, text);
}

bool member_has_trial_in_hand(const struct member *member)
{
    return member->state == MEMBER_PREPARING || member->state == MEMBER_READY ||
           member->state == MEMBER_RUNNING;
}

static void send_request(struct dispatch *dispatch, struct member *member,
                         const Iolab__Request *request)
{
    member->heard = monotonic_ns();
    links_send(&dispatch->links, index_of(dispatch, member), request);
}

static Iolab__Case *case_message(const struct dispatch *dispatch, const struct member *member,
                                 size_t which, struct arena *arena, struct error *err)
{
    const Iolab__Welcome *welcome = member->link->welcome;
    struct machine_sizes sizes = {welcome->cpus, welcome->page_size, welcome->memory};
    Iolab__Case *message =
        plan_case_message(&dispatch->setup.plan->cases[which], &sizes, arena, err);

    if (message && dispatch->setup.working_directory)
        plan_anchor_directories(message, dispatch->setup.working_directory, arena);
    return message;
}

void member_open(struct dispatch *dispatch, struct member *member)
{
    const struct dispatch_setup *setup = &dispatch->setup;
    size_t cases = setup->only_collects ? 0 : setup->plan->case_count;
    Iolab__Request request = IOLAB__REQUEST__INIT;
    Iolab__Open open = IOLAB__OPEN__INIT;
    struct arena arena = {0};
    struct error err;

    open.run = setup->uuid;
    open.controller = setup->controller;
    open.has_destroy_data = open.destroy_data = setup->destroy_data;
    if (setup->lease)
        WIRE_SET(&open, lease, setup->lease);
    for (size_t i = 0; i < cases && open.n_cases == i; i++) {
        Iolab__Case *message = case_message(dispatch, member, i, &arena, &err);

        if (message)
            *ARENA_PUSH(&arena, open.cases, open.n_cases) = message;
    }
    request.open = &open;
    member_set_state(dispatch, member, MEMBER_CHECKING);
    if (open.n_cases == cases)
        send_request(dispatch, member, &request);
    else
        links_drop(&dispatch->links, index_of(dispatch, member), "%s", err.text);
    if (setup->only_collects)
        member_close(dispatch, member);
    arena_free(&arena);
}

/* Only the first reason of an absence is kept: failing to come back adds nothing to it. */
static void note_loss(struct dispatch *dispatch, struct member *member, const char *why)
{
    if (!member->loss) {
        member->loss = arena_strdup(&dispatch->arena, why);
        tell(dispatch, member, member->loss);
    }
    if (member_has_trial_in_hand(member))
        turns_settle(dispatch, member, (struct clearance){TRIAL_LOST, member->loss}, NULL);
    /* If it comes back, the files that its chain had left may be gone. */
    if (member->next < dispatch->turn_count && member->chain_status == TRIAL_OK &&
        dispatch->setup.plan->cases[dispatch->setup.turns[member->next].case_index].follows)
        member->chain_status = TRIAL_LOST;
}

void member_link_changed(void *context, size_t index)
{
    struct dispatch *dispatch = context;
    struct member *member = &dispatch->members[index];

    if (member->state == MEMBER_GONE)
        return;
    if (member->link->state != LINK_UP) {
        note_loss(dispatch, member, member->link->error.text);
        member_set_state(dispatch, member, member->close_sent ? MEMBER_GONE : MEMBER_AWAY);
    } else if (dispatch->setup.waits && !dispatch->under_way) {
        member_set_state(dispatch, member, MEMBER_WAITING);
    } else {
        member_open(dispatch, member);
    }
}

/* A status from a later version is not known to be a success. */
static enum trial_status status_of(Iolab__Status status)
{
    switch (status) {
    case IOLAB__STATUS__STATUS_OK:
        return TRIAL_OK;
    case IOLAB__STATUS__STATUS_UNSUPPORTED:
        return TRIAL_UNSUPPORTED;
    case IOLAB__STATUS__STATUS_REFUSED:
        return TRIAL_REFUSED;
    case IOLAB__STATUS__STATUS_CANCELLED:
        return TRIAL_CANCELLED;
    default:
        return TRIAL_FAILED;
    }
}

/* It may have taken the run first, and would hold it until the lease ended. */
static void dismiss(struct dispatch *dispatch, struct member *member, const char *why)
{
    member->loss = NULL; /* this reason is for good, so it replaces that of an absence */
    note_loss(dispatch, member, why);
    member_set_state(dispatch, member, MEMBER_IDLE);
    member_close(dispatch, member);
}

static struct clearance clearance_of(const Iolab__Assessment *assessment)
{
    return (struct clearance){assessment->transient ? TRIAL_LOST : status_of(assessment->status),
                              assessment->error};
}

static void on_opened(struct dispatch *dispatch, struct member *member, const Iolab__Opened *opened,
                      struct arena *arena)
{
    const struct plan *plan = dispatch->setup.plan;
    const char *moved = member->first ? volumes_moved(member->first, opened, arena) : NULL;
    enum trial_status *chains;

    if (opened->n_cases != plan->case_count) {
        links_drop(&dispatch->links, index_of(dispatch, member),
                   "it judged %zu cases of %zu; upgrade its agent", opened->n_cases,
                   plan->case_count);
        return;
    }
    if (moved) {
        dismiss(dispatch, member, moved);
        return;
    }
    if (!member->first) {
        Iolab__Opened facts = *opened;

        facts.n_cases = 0;
        member->first = wire_clone(&dispatch->arena, &facts.base);
    }
    /* Outcomes that are not yet stored may point into what it said before. */
    arena_move(&dispatch->unstored.arena, &member->arena);
    arena_move(&member->arena, arena);
    member->opened = opened;
    member->facts_digest =
        inspect_digest_facts(NULL, opened->facts, opened->n_facts, &member->arena);
    member->clearances = arena_calloc(&member->arena, plan->case_count, sizeof *member->clearances);
    chains = arena_calloc(arena, plan->case_count, sizeof *chains);
    for (size_t i = 0; i < plan->case_count; i++) {
        struct clearance own = clearance_of(opened->cases[i]);
        enum trial_status *chain = &chains[plan->cases[i].chain];

        member->clearances[i] = own;
        if (*chain == TRIAL_OK)
            *chain = own.status;
        else if (own.status == TRIAL_OK)
            member->clearances[i] = turns_after_break(*chain);
    }
    member_set_state(dispatch, member, dispatch->under_way ? MEMBER_STORING : MEMBER_IDLE);
    if (dispatch->under_way) {
        turns_introduce(dispatch, member);
        dispatch->setup.hooks.joined(dispatch->setup.hooks.context, member);
    }
    member->loss = NULL;
}

void member_prepare(struct dispatch *dispatch, struct member *member)
{
    struct turn turn = dispatch->setup.turns[member->next];
    Iolab__Request request = IOLAB__REQUEST__INIT;
    Iolab__Prepare prepare = IOLAB__PREPARE__INIT;
    struct arena arena = {0};
    struct error err;

    WIRE_SET(&member->id, case_index, turn.case_index);
    WIRE_SET(&member->id, round, turn.round);
    WIRE_SET(&member->id, attempt, dispatch->setup.attempt);
    prepare.id = &member->id;
    prepare.facts_digest = member->facts_digest;
    prepare.workload = case_message(dispatch, member, turn.case_index, &arena, &err);
    WIRE_SET(&prepare, seed, rounds_trial_seed(dispatch->setup.plan, turn, dispatch->setup.seed));
    prepare.has_destroy_data = prepare.destroy_data = dispatch->setup.destroy_data;
    request.prepare = &prepare;
    member->progress = (Iolab__Progress)IOLAB__PROGRESS__INIT;
    member->rate = -1;
    member->began = monotonic_ns();
    member->retry_at = 0;
    member_set_state(dispatch, member, MEMBER_PREPARING);
    send_request(dispatch, member, &request);
    arena_free(&arena);
}

void member_start(struct dispatch *dispatch, struct member *member, uint64_t at)
{
    Iolab__Request request = IOLAB__REQUEST__INIT;
    Iolab__Start start = IOLAB__START__INIT;
    uint64_t now = monotonic_ns();

    start.id = &member->id;
    WIRE_SET(&start, wall_time, clock_ns(CLOCK_REALTIME) + (at ? at - now : 0));
    if (at)
        WIRE_SET(&start, at, at + (uint64_t)clock_estimate(&member->link->clock, now).offset);
    request.start = &start;

    member_set_state(dispatch, member, MEMBER_RUNNING);
    send_request(dispatch, member, &request);
}

static void on_progress(struct dispatch *dispatch, struct member *member,
                        const Iolab__Progress *progress)
{
    if (progress->elapsed > member->progress.elapsed && progress->bytes >= member->progress.bytes)
        member->rate = (double)(progress->bytes - member->progress.bytes) * 1e9 /
                       (double)(progress->elapsed - member->progress.elapsed);
    member->progress = *progress;
    member->progress.id = NULL;
    if (member->state == MEMBER_PREPARING && progress->state == IOLAB__PROGRESS__STATE__READY)
        member_set_state(dispatch, member, MEMBER_READY);
}

static void note_time(struct dispatch *dispatch, const struct member *member)
{
    uint64_t *usual = &dispatch->trial_time[member->id.case_index];
    uint64_t took = monotonic_ns() - member->began;

    *usual = *usual ? (*usual + took) / 2 : took;
}

static void tell_of_failure(const struct dispatch *dispatch, const struct member *member,
                            const char *variant, struct clearance end)
{
    struct arena arena = {0};

    tell(dispatch, member,
         arena_printf(&arena, "%s%s%s%s: %s", trial_status_name(end.status), *variant ? " (" : "",
                      variant, *variant ? ")" : "",
                      end.error ? end.error : "the agent gave no reason"));
    arena_free(&arena);
}

/* A trial that has begun cannot catch up with those that it ran with, nor have its files back. */
static bool can_try_again(const struct dispatch *dispatch, const struct member *member)
{
    const struct plan *plan = dispatch->setup.plan;

    if (member->state != MEMBER_RUNNING)
        return monotonic_ns() < member->waits_until;
    return member->refusals < MOST_SPOILT_TRIALS && !plan->cases[member->id.case_index].follows &&
           (plan->schedule != SCHEDULE_TOGETHER || dispatch->count == 1);
}

/* What does not pass in time is left for a resume, and so are the later trials of that case. */
static void on_transient_refusal(struct dispatch *dispatch, struct member *member, const char *why)
{
    bool has_run = member->state == MEMBER_RUNNING;
    struct clearance lost = {TRIAL_LOST, NULL};
    struct arena arena = {0};

    member->refusals += has_run;
    if (!member->waits_until && !has_run && !member->has_waited_in_vain)
        member->waits_until = monotonic_ns() + PATIENCE_WITH_REFUSALS;
    if (!member->close_sent && can_try_again(dispatch, member)) {
        tell(dispatch, member,
             arena_printf(&arena, "%s: %s", has_run ? "running a trial again" : "waiting", why));
        member->retry_at = monotonic_ns();
        member_set_state(dispatch, member, MEMBER_PREPARING);
    } else {
        lost.error = arena_strdup(&dispatch->arena, why);
        tell(dispatch, member, arena_printf(&arena, "left for `iolab resume`: %s", why));
        member->has_waited_in_vain |= !has_run;
        if (!has_run)
            member->clearances[member->id.case_index] = lost;
        turns_settle(dispatch, member, lost, NULL);
        member_set_state(dispatch, member, MEMBER_STORING);
    }
    arena_free(&arena);
}

/* It may be that of the trial in hand, or one that the agent has kept while it was out of touch. */
static void on_result(struct dispatch *dispatch, struct member *member, const Iolab__Result *result,
                      struct arena *arena)
{
    bool in_hand = member_has_trial_in_hand(member) && wire_same_trial(result->id, &member->id);
    size_t turn = turns_find(dispatch, member, result->id);
    struct clearance end = {status_of(result->status), result->error};
    struct unstored *unstored = &dispatch->unstored;
    const struct plan_case *which;
    struct error err;

    if (result->transient && in_hand)
        on_transient_refusal(dispatch, member, end.error ? end.error : "the agent gave no reason");
    if (turn == dispatch->turn_count || result->transient ||
        (end.status == TRIAL_CANCELLED && !in_hand))
        return;
    which = &dispatch->setup.plan->cases[result->id->case_index];
    arena_move(&unstored->arena, arena);
    *ARENA_PUSH(&unstored->arena, unstored->receipts, unstored->receipt_count) =
        (struct receipt){member, result->id};
    if (inspect_result(result, which->job_count, &err)) {
        end = (struct clearance){TRIAL_FAILED, arena_strdup(&unstored->arena, err.text)};
        result = NULL;
    }
    if (end.status == TRIAL_CANCELLED)
        end.error = dispatch->interrupted ? INTERRUPTED : "its agent cancelled it";
    if (end.status != TRIAL_OK && !dispatch->interrupted)
        tell_of_failure(dispatch, member, which->variant, end);
    if (!in_hand) {
        turns_record(dispatch, member, turn, end, result);
        return;
    }
    for (size_t i = 0; result && i < result->n_jobs; i++)
        member->stall_count += result->jobs[i]->stall_count;
    if (end.status == TRIAL_OK)
        note_time(dispatch, member);
    turns_settle(dispatch, member, end, result);
    member_set_state(dispatch, member, MEMBER_STORING);
}

void member_acknowledge(struct dispatch *dispatch, struct member *member, Iolab__TrialId *id)
{
    Iolab__Acknowledge acknowledge = IOLAB__ACKNOWLEDGE__INIT;
    Iolab__Request request = IOLAB__REQUEST__INIT;

    acknowledge.id = id;
    request.acknowledge = &acknowledge;
    if (member->link->state != LINK_UP)
        return;
    links_send(&dispatch->links, index_of(dispatch, member), &request);
    /* Nothing else will follow it that shows it to have arrived. */
    if (member->close_sent) {
        member->owed_pong = monotonic_ns();
        links_ping(&dispatch->links, index_of(dispatch, member));
    }
}

void member_close(struct dispatch *dispatch, struct member *member)
{
    Iolab__Request request = IOLAB__REQUEST__INIT;
    Iolab__Close close = IOLAB__CLOSE__INIT;

    close.run = dispatch->setup.uuid;
    request.close = &close;
    if (member->state == MEMBER_CONNECTING || member->state == MEMBER_WAITING ||
        member->state == MEMBER_AWAY)
        member_set_state(dispatch, member, MEMBER_GONE);
    if (member->state == MEMBER_GONE || member->close_sent)
        return;
    member->close_sent = true;
    send_request(dispatch, member, &request);
    /* A trial in hand still answers, and if it had just finished, that is a result. */
    if (!member_has_trial_in_hand(member))
        member_set_state(dispatch, member, MEMBER_CLOSING);
}

static void on_refusal(struct dispatch *dispatch, struct member *member,
                       const Iolab__Refusal *refusal, struct arena *arena)
{
    const char *why = refusal->message ? refusal->message : "it refused, with no reason";
    bool busy = refusal->reason == IOLAB__REFUSAL__REASON__BUSY;

    if (busy && dispatch->setup.waits && !dispatch->under_way) {
        tell(dispatch, member, arena_printf(arena, "%s; waiting for it", why));
        member->retry_at = monotonic_ns() + BUSY_RETRY;
        member_set_state(dispatch, member, MEMBER_WAITING);
    } else if (busy || refusal->reason == IOLAB__REFUSAL__REASON__NOT_OPEN) {
        links_drop(&dispatch->links, index_of(dispatch, member), "%s%s", why,
                   busy ? "; add --wait to wait for it" : "");
    } else {
        dismiss(dispatch, member, why);
    }
}

void member_reply(void *context, size_t index, Iolab__Reply *reply, struct arena *arena)
{
    struct dispatch *dispatch = context;
    struct member *member = &dispatch->members[index];

    member->heard = monotonic_ns();
    if (member->state == MEMBER_GONE)
        return;
    if (reply->closed && member->close_sent) {
        if (reply->closed->error)
            tell(dispatch, member, reply->closed->error);
        member_set_state(dispatch, member, MEMBER_GONE);
    } else if (reply->refusal && !member->close_sent) {
        on_refusal(dispatch, member, reply->refusal, arena);
    } else if (reply->opened && member->state == MEMBER_CHECKING) {
        on_opened(dispatch, member, reply->opened, arena);
    } else if (reply->result) {
        on_result(dispatch, member, reply->result, arena);
    } else if (reply->progress && member_has_trial_in_hand(member) &&
               wire_same_trial(reply->progress->id, &member->id)) {
        on_progress(dispatch, member, reply->progress);
    }
}

/* An agent reports on even a hung worker several times a second, unless its own disk has hung. */
static void check_silence(struct dispatch *dispatch, struct member *member, uint64_t now)
{
    const struct plan_job *job = dispatch->setup.plan->cases[member->id.case_index].jobs;
    const struct value *own = plan_job_value(job, "trial_timeout");
    bool in_trial = member->state == MEMBER_PREPARING || member->state == MEMBER_RUNNING;
    uint64_t patience =
        own && in_trial ? own->number : ((Iolab__Job)IOLAB__JOB__INIT).trial_timeout;

    if ((in_trial || member->state == MEMBER_CHECKING || member->state == MEMBER_CLOSING) &&
        now > member->heard + patience + SILENCE_GRACE)
        links_drop(&dispatch->links, index_of(dispatch, member),
                   "its agent answers, but has done nothing for %s; look for a hung disk under its "
                   "--state",
                   format_duration((double)(now - member->heard)).text);
}

void member_watch(struct dispatch *dispatch, struct member *member, uint64_t now)
{
    if (member->state == MEMBER_PREPARING && member->retry_at && !member->close_sent)
        member_prepare(dispatch, member);
    else
        check_silence(dispatch, member, now);
}
