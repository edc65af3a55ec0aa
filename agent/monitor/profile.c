#include "agent/monitor/profile.h"

#include <string.h>

#include "agent/monitor/stack_tree.h"
#include "proto/wire.h"

#define STATES (BLOCKED + 1)

/* A stack is kept if it has the first two of these shares of time, or else the third. */
#define LEAST_OF_STATE 0.01
#define LEAST_OF_ALL 0.001
#define LEAST_OF_STALLS 0.02
#define MOST_JOBS_IN_DETAIL 8 /* with more, those parts grow, so that a result does not */

/*
 * Waits are timed and not sampled, so only gaps make them inexact. What they fall short of the
 * budget by, beyond this part of those, was not seen: it may have been stolen by a hypervisor.
 */
#define ERROR_OF_GAPS 0.25

/* A glimpse lacks the frames nearest the scheduler, or all but one. A sample may have the rest. */
static const char *complete_glimpse(const struct profile *profile, size_t glimpsed)
{
    struct stack_key key = profile->log->list[glimpsed].key;
    const char *name = profile->names[glimpsed];
    double most = 0;

    for (size_t i = 0; i < profile->log->count; i++) {
        const struct logged_stack *stack = &profile->log->list[i];

        if (!stack->key.is_named && stack->key.state == key.state &&
            stack->key.is_helper == key.is_helper && stack->time > most &&
            strstr(profile->names[i], key.frames)) {
            most = stack->time;
            name = profile->names[i];
        }
    }
    return name;
}

void profile_name_stacks(struct profile *profile)
{
    profile->names = arena_calloc(profile->arena, profile->log->count, sizeof(char *));
    for (size_t i = 0; i < profile->log->count; i++) {
        struct stack_key key = profile->log->list[i].key;
        struct text frames = {0};

        if (key.is_named)
            text_append(&frames, key.frames, key.size - 1);
        else
            os_name_stack(key.frames, key.size / sizeof(uint32_t), key.state, &frames);
        profile->names[i] =
            arena_printf(profile->arena, "%s%s", key.is_helper ? HELPER_FRAME ";" : "",
                         frames.length ? frames.data : USER_FRAME ";");
        text_free(&frames);
    }
    for (size_t i = 0; i < profile->log->count; i++)
        if (profile->log->list[i].key.is_named)
            profile->names[i] = complete_glimpse(profile, i);
}

/*
 * A thread that pauses on purpose holds nothing up. Nor does a helper that has no work, or a part
 * of a program that waits for another part.
 */
static bool is_resting(const struct profile *profile, size_t stack)
{
    struct stack_key key = profile->log->list[stack].key;
    enum wait wait = key.state == BLOCKED ? os_wait_of(profile->names[stack]) : WAIT_OTHER;

    return key.is_helper || profile->is_of_program ? wait == WAIT_THREAD : wait == WAIT_TIMER;
}

char *profile_take_stall(struct profile *profile, const struct stall *stall,
                         Iolab__ThreadState state)
{
    double room = (double)stall->duration * (double)profile->tally.threads, own = 0;
    struct branches stacks = {0};
    struct arena arena = {0};
    char *trunk;

    stack_log_select(profile->log, stall);
    FOR_EACH (stack, *profile->log)
        own += stack->key.is_helper ? 0 : stack->in_stall;
    for (size_t i = 0; i < profile->log->count; i++) {
        struct logged_stack *stack = &profile->log->list[i];

        /* A window may also stand for time before the stall. */
        stack->stalled += stack->in_stall * room / MAX(own, room);
        if (stack->in_stall > 0 && !stack->key.is_helper &&
            stack->key.state == MIN(state, BLOCKED) && !is_resting(profile, i))
            *ARENA_PUSH(&arena, stacks.list, stacks.count) =
                (struct branch){profile->names[i], stack->in_stall, 0};
    }
    trunk = stack_tree_trunk(stacks, profile->arena);
    arena_free(&arena);
    return trunk;
}

uint32_t profile_place_stack(Iolab__JobResult *job, const char *frames, struct arena *arena)
{
    size_t length = strlen(frames) - 1, place = 0;

    while (place < job->n_stacks &&
           (strncmp(job->stacks[place], frames, length) != 0 || job->stacks[place][length]))
        place++;
    if (place == job->n_stacks)
        *ARENA_PUSH(arena, job->stacks, job->n_stacks) = arena_strndup(arena, frames, length);
    return (uint32_t)place;
}

/* The stacks of the job's own threads, or of its helpers. */
struct estimate {
    struct branches states[STATES];
    double totals[STATES];
};

static void add(struct estimate *estimate, Iolab__ThreadState state, struct branch branch,
                struct arena *arena)
{
    struct branches *all = &estimate->states[state];

    branch.stalled = MIN(branch.stalled, branch.time);
    if (branch.time > 0)
        *ARENA_PUSH(arena, all->list, all->count) = branch;
    estimate->totals[state] += branch.time;
}

/* How much all the threads' time is of that which was sampled. */
static double scale_of(const struct profile *profile, const Iolab__Budget *budget)
{
    if (!budget || profile->tally.covered <= 0)
        return (double)profile->threads / (double)profile->tally.threads;
    return (double)(budget->user + budget->kernel + budget->runnable + budget->blocked +
                    budget->paused) /
           profile->tally.covered;
}

/*
 * A sleep's records do not say when the thread was woken, only when it got a CPU. The budget has
 * the sum of those delays, beyond what preemption explains, so each waking gets an equal part.
 */
static double delay_of_waking(const struct profile *profile, const Iolab__Budget *budget)
{
    double left = budget ? (double)budget->runnable / scale_of(profile, budget) : 0, wakings = 0;

    FOR_EACH (stack, *profile->log) {
        left -= !stack->key.is_helper && stack->key.state == RUNNABLE ? stack->time : 0;
        wakings += !stack->key.is_helper && stack->key.state == BLOCKED ? stack->wakings : 0;
    }
    return left > 0 && wakings > 0 ? left / wakings : 0;
}

static struct estimate estimate_of(const struct profile *profile, const Iolab__Budget *budget,
                                   bool of_helpers)
{
    double scale = scale_of(profile, budget);
    double delay = of_helpers ? 0 : delay_of_waking(profile, budget);
    struct estimate estimate = {0};

    for (size_t i = 0; i < profile->log->count; i++) {
        const struct logged_stack *stack = &profile->log->list[i];
        double delays = stack->key.state == BLOCKED ? MIN(delay * stack->wakings, stack->time) : 0;
        double stalled = MIN(stack->stalled, stack->time);
        double stalled_delays = delays > 0 ? stalled * delays / stack->time : 0;

        if (stack->key.is_helper != of_helpers)
            continue;
        add(&estimate, RUNNABLE,
            (struct branch){profile->names[i], delays * scale, stalled_delays * scale},
            profile->arena);
        if (!is_resting(profile, i))
            add(&estimate, stack->key.state,
                (struct branch){profile->names[i], (stack->time - delays) * scale,
                                (stalled - stalled_delays) * scale},
                profile->arena);
    }
    return estimate;
}

/* Makes a state's stacks add up to its part of the budget, which is exact. */
static void fit(struct estimate *estimate, Iolab__ThreadState state, uint64_t part,
                const struct profile *profile)
{
    double most = 1 + ERROR_OF_GAPS * profile->tally.in_gaps / MAX(profile->tally.covered, 1);
    double seen = estimate->totals[state], stretch = seen > 0 ? (double)part / seen : 0;

    stretch = state == RUNNING ? stretch : MIN(stretch, most);
    FOR_EACH (branch, estimate->states[state]) {
        branch->time *= stretch;
        branch->stalled *= stretch;
    }
    estimate->totals[state] *= stretch;
    add(estimate, state,
        (struct branch){OTHER_FRAME ";", MAX((double)part - estimate->totals[state], 0), 0},
        profile->arena);
}

static void fit_budget(const struct profile *profile, struct estimate *own, Iolab__Budget *budget)
{
    uint64_t on_cpu = budget->user + budget->kernel;
    double in_user = 0;

    fit(own, RUNNING, on_cpu, profile);
    fit(own, BLOCKED, budget->blocked, profile);
    if (budget->has_runnable)
        fit(own, RUNNABLE, budget->runnable, profile);
    /* Where there are more of these samples than of the clock's ticks, they divide it better. */
    if (profile->tally.cpu_samples <= 2 * budget->cpu_samples)
        return;
    FOR_EACH (branch, own->states[RUNNING])
        in_user += strcmp(branch->frames, USER_FRAME ";") ? 0 : branch->time;
    budget->user = MIN((uint64_t)in_user, on_cpu);
    budget->kernel = on_cpu - budget->user;
    budget->cpu_samples = profile->tally.cpu_samples;
}

static double stalled_in_all(const struct estimate *estimate)
{
    double stalled = 0;

    for (Iolab__ThreadState state = RUNNING; state < STATES; state++)
        FOR_EACH (branch, estimate->states[state])
            stalled += branch->stalled;
    return stalled;
}

/* Scaling must not have put more time into the stalls than they had. */
static void fit_stalls(struct estimate *own, double room)
{
    double shrink = room / MAX(stalled_in_all(own), MAX(room, 1));

    for (Iolab__ThreadState state = RUNNING; state < STATES; state++)
        FOR_EACH (branch, own->states[state])
            branch->stalled *= shrink;
}

/* The least that is worth a row. One sample on a CPU says little, however few there are. */
static struct branch least_of(const struct profile *profile, const struct estimate *estimate,
                              Iolab__ThreadState state, const char *root)
{
    double coarseness = MAX((double)profile->jobs / MOST_JOBS_IN_DETAIL, 1), all = 0;
    double part = LEAST_OF_STATE * coarseness;

    for (Iolab__ThreadState each = RUNNING; each < STATES; each++)
        all += estimate->totals[each];
    if (state == RUNNING && !*root && profile->tally.cpu_samples > 1)
        part = MAX(part, 1.5 / (double)profile->tally.cpu_samples);
    return (struct branch){root, MAX(estimate->totals[state] * part, all * LEAST_OF_ALL),
                           stalled_in_all(estimate) * LEAST_OF_STALLS * coarseness};
}

static void report(const struct profile *profile, const struct estimate *estimate, const char *root,
                   Iolab__JobResult *job, struct arena *arena)
{
    for (Iolab__ThreadState state = RUNNING; state < STATES; state++) {
        struct branches kept = stack_tree_prune(
            estimate->states[state], least_of(profile, estimate, state, root), profile->arena);

        FOR_EACH (branch, kept) {
            Iolab__StackTime *time =
                WIRE_ADD(arena, job, stack_times, &iolab__stack_time__descriptor);

            WIRE_SET(time, state, state);
            WIRE_SET(time, stack, profile_place_stack(job, branch->frames, arena));
            WIRE_SET(time, duration, (uint64_t)branch->time);
            WIRE_SET(time, stalled, MIN((uint64_t)branch->stalled, time->duration));
        }
    }
}

void profile_report(const struct profile *profile, Iolab__JobResult *job, struct arena *arena)
{
    struct estimate own = estimate_of(profile, job->budget, false);
    struct estimate helpers = estimate_of(profile, job->budget, true);

    if (job->budget)
        fit_budget(profile, &own, job->budget);
    fit_stalls(&own, (double)job->stall_time * (double)profile->threads);
    report(profile, &own, "", job, arena);
    report(profile, &helpers, HELPER_FRAME ";", job, arena);
    WIRE_SET(job, stack_samples, profile->tally.samples);
    WIRE_SET(job, lost_samples, profile->tally.lost);
}
