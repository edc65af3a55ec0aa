/* A run's progress: what the dispatch knows, put in the live view's terms. */
#include "controller/commands/run.h"

#include <string.h>

#include "controller/fleet/forecast.h"
#include "controller/fleet/member.h"

#define FIRST_FRAME (150 * MILLISECOND) /* a shorter run would only flash */
#define NOTICEABLE (2 * SECOND)

static enum live_state state_of(const struct dispatch *dispatch, const struct member *member)
{
    const Iolab__Progress *progress = &member->progress;

    if (member->loss)
        return LIVE_LOST;
    switch (member->state) {
    case MEMBER_RUNNING:
        return progress->stalled_for ? LIVE_STALLED : LIVE_RUNNING;
    case MEMBER_PREPARING:
        return progress->created_bytes < progress->create_bytes ? LIVE_WRITING : LIVE_PREPARING;
    case MEMBER_CLOSING:
        return LIVE_CLEANING;
    default:
        return member->state == MEMBER_GONE || member->next >= dispatch->turn_count ? LIVE_DONE
                                                                                    : LIVE_WAITING;
    }
}

/* "round 2 of 8: bs=4k". Its jobs are named only if the plan has others, or no sweep. */
static const char *describe_turn(const struct plan *plan, struct turn turn, struct arena *arena)
{
    const struct plan_case *which = &plan->cases[turn.case_index];
    struct text words = {0};
    bool jobs_vary = !*which->variant;

    for (size_t i = 0; i < plan->case_count; i++)
        jobs_vary |= strcmp(plan->cases[i].jobs->name, which->jobs->name) != 0;
    if (plan->rounds > 1)
        text_printf(&words, "round %u of %u:", turn.round, plan->rounds);
    for (size_t i = 0; jobs_vary && i < which->job_count; i++)
        text_join(&words, i ? "+" : " ", which->jobs[i].name);
    if (*which->variant)
        text_join(&words, " ", which->variant);
    return text_finish(&words, arena);
}

static struct live_machine describe_member(const struct run *run, size_t index)
{
    const struct member *member = &run->dispatch.members[index];
    struct live_machine machine = {run->machines.list[index].name, state_of(&run->dispatch, member),
                                   .rate = member->rate, .rates = &run->traces[index].rates,
                                   .stalls = member->stall_count};

    if (member->state == MEMBER_PREPARING) {
        machine.created = MIN(member->progress.created_bytes, member->progress.create_bytes);
        machine.to_create = member->progress.create_bytes;
    } else if (member->state == MEMBER_RUNNING) {
        machine.stalled_for = member->progress.stalled_for;
        machine.stalls += member->progress.stall_count;
    }
    return machine;
}

/* Adds the member's rate to its sparkline, if it has sent another. Returns whether it had. */
static bool follow(struct trace *trace, const struct member *member)
{
    uint64_t instant = member->began + member->progress.elapsed;

    if (member->rate < 0 || instant == trace->latest)
        return false;
    trace->latest = instant;
    live_rates_add(&trace->rates, member->rate);
    return true;
}

/* By time where that is known, since one trial may be the whole run. It never goes back. */
static double part_done(struct run *run, const struct live *live, struct forecast forecast)
{
    double spent = (double)(monotonic_ns() - run->began);
    double part = forecast.known ? spent / (spent + (double)forecast.time + 1)
                                 : (double)live->done / (double)live->trials;

    return run->part_done = MAX(run->part_done, part);
}

/* While a machine is stalled, nobody can know how long is left. */
static const char *outlook_of(const struct dispatch *dispatch, struct forecast forecast,
                              struct arena *arena)
{
    uint64_t stalled = 0;

    if (dispatch->interrupted)
        return "stopping";
    for (size_t i = 0; i < dispatch->count; i++) {
        const struct member *member = &dispatch->members[i];

        if (member->waits_until && member->state == MEMBER_PREPARING)
            return arena_printf(arena, "stalled, waiting for %s", member->id.machine);
        if (member_has_trial_in_hand(member))
            stalled = MAX(stalled, MAX(member->progress.stalled_for, member->progress.idle_for));
    }
    if (stalled >= NOTICEABLE)
        return arena_printf(arena, "stalled for %s", format_duration((double)stalled).text);
    return forecast.known ? arena_printf(arena, "%s left", forecast_spell(forecast).text) : "";
}

void run_show_progress(void *context)
{
    struct run *run = context;
    const struct dispatch *dispatch = &run->dispatch;
    struct forecast forecast = forecast_time_left(dispatch);
    struct arena arena = {0};
    struct live_machine *machines = arena_calloc(&arena, dispatch->count, sizeof *machines);
    struct live live = {arena_printf(&arena, "Run %lld of %s", (long long)run->id, run->plan.name),
                        machines,
                        dispatch->count,
                        .trials = dispatch->count * dispatch->turn_count,
                        .fleet_rates = &run->fleet_rates,

                        .notices = run->notices,
                        .notice_count = run->notice_count};
    struct text out = {0};
    struct screen screen;
    bool has_screen = console_screen(&screen), has_news = false;

    if (!run->traces) {
        run->traces = arena_calloc(&run->call->arena, dispatch->count, sizeof *run->traces);
        run->began = monotonic_ns();
    }
    for (size_t i = 0; i < dispatch->count; i++) {
        const struct member *member = &dispatch->members[i];

        has_news |= follow(&run->traces[i], member);
        machines[i] = describe_member(run, i);
        if (has_screen && member_has_trial_in_hand(member))
            machines[i].work = describe_turn(&run->plan, run->turns[member->next], &arena);
    }
    if (has_news)
        live_rates_add(&run->fleet_rates, live_total_rate(&live));
    live.done = live.trials - dispatch->tally[TRIAL_PENDING];
    live.part_done = part_done(run, &live, forecast);
    live.outlook = outlook_of(dispatch, forecast, &arena);
    if (!has_screen) {
        live_line(&live, &out);
        console_progress(out.data);
    } else if (monotonic_ns() > run->began + FIRST_FRAME) {
        live_frame(&live, screen, &out);
        console_draw(text_string(&out));
    }
    text_free(&out);
    arena_free(&arena);
}
