/* A run's progress: what the dispatch knows, put in the live view's terms. */
#include "controller/cli/run.h"

#include <string.h>

#include "common/units.h"
#include "controller/run/forecast.h"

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
    case MEMBER_BOOTING:
        return LIVE_BOOTING;
    case MEMBER_CLOSING:
        return LIVE_CLEANING;
    default:
        return member->state == MEMBER_GONE || dispatch->scheduler.lanes[member->index].next >=
                                                   dispatch->scheduler.slot_count
                   ? LIVE_DONE
                   : LIVE_WAITING;
    }
}

/* "round 2 of 8: bs=4k". Its jobs are named only if the plan has others, or no sweep. */
static const char *describe_slot(const struct plan *plan, const struct run *run, struct slot slot,
                                 struct arena *arena)
{
    const struct plan_case *which = &plan->cases[slot.case_index];
    struct text words = {0};
    bool jobs_vary = !*which->variant;

    for (size_t i = 0; i < plan->case_count; i++)
        jobs_vary |= strcmp(plan->cases[i].jobs->name, which->jobs->name) != 0;
    if (run->inquiry.is_auto)
        text_printf(&words, "round %u:", slot.round);
    else if (run->rounds > 1)
        text_printf(&words, "round %u of %u:", slot.round, run->rounds);
    for (size_t i = 0; jobs_vary && i < which->job_count; i++)
        text_join(&words, i ? "+" : " ", which->jobs[i].name);
    if (*which->variant)
        text_join(&words, " ", which->variant);
    return text_finish(&words, arena);
}

static struct live_machine describe_member(const struct running *own, size_t index)
{
    const struct member *member = &own->dispatch.members.list[index];
    struct live_machine machine = {own->machines.list[index].name, state_of(&own->dispatch, member),
                                   .rate = member->rate, .rates = &own->traces[index].rates,
                                   .stalls = own->dispatch.participants[index].stall_count};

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
static double part_done(struct running *own, const struct live *live, struct forecast forecast)
{
    double spent = (double)(monotonic_ns() - own->began);
    double part = forecast.known ? spent / (spent + (double)forecast.time + 1)
                                 : (double)live->done / (double)live->trials;

    return own->part_done = MAX(own->part_done, part);
}

/* While a machine is stalled, nobody can know how long is left. */
static const char *outlook_of(const struct dispatch *dispatch, struct forecast forecast,
                              struct arena *arena)
{
    uint64_t stalled = 0;

    if (dispatch->interrupted)
        return "stopping";
    for (size_t i = 0; i < dispatch->members.count; i++) {
        const struct member *member = &dispatch->members.list[i];

        if (dispatch->participants[i].waits_until && member->state == MEMBER_PREPARING)
            return arena_printf(arena, "stalled, waiting for %s", member->id.machine);
        if (member_has_trial_in_hand(member))
            stalled = MAX(stalled, MAX(member->progress.stalled_for, member->progress.idle_for));
    }
    if (stalled >= NOTICEABLE)
        return arena_printf(arena, "stalled for %s", format_duration((double)stalled).text);
    return forecast.known ? arena_printf(arena, "%s left", notices_spell_forecast(forecast, arena))
                          : "";
}

void run_show_progress(void *context)
{
    struct running *own = context;
    const struct dispatch *dispatch = &own->dispatch;
    struct forecast forecast = forecast_time_left(dispatch);
    struct arena arena = {0};
    struct live_machine *machines = arena_calloc(&arena, dispatch->members.count, sizeof *machines);
    struct live live = {
        arena_printf(&arena, "Run %lld of %s", (long long)own->run.id, own->plan.name),
        machines,
        dispatch->members.count,
        .trials = dispatch->members.count * dispatch->scheduler.slot_count,
        .fleet_rates = &own->fleet_rates,
        .notices = own->notices.said.list,
        .notice_count = own->notices.said.count,
        .effects = own->run.inquiry.is_auto ? &own->effects : NULL,
        .question = own->run.inquiry.question};
    struct text out = {0};
    struct screen screen;
    bool has_screen = console_screen(&screen), has_news = false;

    process_poll(&own->launch.launcher); /* or it would block once its pipe was full */
    if (!own->traces) {
        own->traces = arena_calloc(&own->call->arena, dispatch->members.count, sizeof *own->traces);
        own->began = monotonic_ns();
    }
    for (size_t i = 0; i < dispatch->members.count; i++) {
        const struct member *member = &dispatch->members.list[i];

        has_news |= follow(&own->traces[i], member);
        machines[i] = describe_member(own, i);
        if (has_screen && member_has_trial_in_hand(member))
            machines[i].work = describe_slot(&own->plan, &own->run,
                                             scheduler_in_hand(&dispatch->scheduler, i), &arena);
    }
    if (has_news)
        live_rates_add(&own->fleet_rates, live_total_rate(&live));
    live.done = live.trials - dispatch->scheduler.tally[TRIAL_PENDING];
    live.part_done = part_done(own, &live, forecast);
    live.outlook = outlook_of(dispatch, forecast, &arena);
    if (!has_screen) {
        live_line(&live, &out);
        console_progress(out.data);
    } else if (monotonic_ns() > own->began + FIRST_FRAME) {
        live_frame(&live, screen, &out);
        console_draw(text_string(&out));
    }
    text_free(&out);
    arena_free(&arena);
}
