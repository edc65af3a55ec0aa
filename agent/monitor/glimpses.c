#include "agent/monitor/glimpses.h"

#include <stdio.h>
#include <string.h>

#include "agent/monitor/stack_tree.h"
#include "agent/os/threads.h"
#include "common/clock.h"

#define STARVATION 3     /* times less */
#define TICKS_IN_STALL 4 /* at least, so that none goes without a glimpse */

/*
 * A thread is busy with page faults if it takes one for each so much of its CPU time. A mapping's
 * thread enters the kernel for little else, and one fault may bring it a huge page.
 */
#define FAULT_INTERVAL (20 * MICROSECOND)
#define MAPPED_FAULT_INTERVAL MILLISECOND

static void add(struct glimpses *glimpses, struct stack_key key, const char *stack, uint64_t time)
{
    key.is_named = true;
    key.frames = stack;
    key.size = strlen(stack) + 1;
    stack_log_add(&glimpses->log, stack_log_find(&glimpses->log, key), (double)time);
}

/*
 * The kernel adds a wait for a CPU to its count only as that ends. So the time that the counts
 * leave goes by the thread's state now; but one that has had a turn since has also been asleep.
 */
static void divide(struct glimpses *glimpses, const Iolab__Job *job, const struct os_glimpse *now)
{
    uint64_t left = glimpses->since.end - glimpses->since.start;
    uint64_t running = MIN(now->running - glimpses->running, left);
    uint64_t runnable = MIN(now->runnable - glimpses->runnable, left - running);
    uint64_t interval = job_maps(job) ? MAPPED_FAULT_INTERVAL : FAULT_INTERVAL;
    bool is_faulting = (now->faults - glimpses->faults) * interval > running;
    Iolab__ThreadState rest = now->state;

    if (rest == RUNNING)
        rest = now->turns == glimpses->turns ? RUNNABLE : BLOCKED;
    add(glimpses, (struct stack_key){RUNNING, .is_faulting = is_faulting}, "", running);
    add(glimpses, (struct stack_key){.state = RUNNABLE}, "", runnable);
    add(glimpses, (struct stack_key){.state = rest}, now->stack, left - running - runnable);
    stack_log_end_slice(&glimpses->log, glimpses->since);
}

/* A thread that waits for its queue says nothing of what holds that up. Its helper may. */
static void ask_helper(pid_t process, pid_t served, struct os_glimpse *now)
{
    pid_t helper = os_blocked_helper(process, served);
    struct os_glimpse its;

    if (helper && os_glimpse_thread(process, helper, &its) && its.state == BLOCKED && *its.stack)
        snprintf(now->stack, sizeof now->stack, HELPER_FRAME ";%.*s",
                 (int)(sizeof now->stack - sizeof HELPER_FRAME ";"), its.stack);
}

void glimpses_take(struct glimpses *glimpses, const Iolab__Job *job, pid_t process, pid_t thread,
                   struct tick tick)
{
    struct os_glimpse now;
    bool is_slow;

    glimpses->bytes += tick.bytes;
    is_slow = tick.bytes <= glimpses->bytes / ++glimpses->ticks / 2;
    glimpses->since.end = tick.end;
    glimpses->since.bytes += tick.bytes;
    if (tick.paused)
        glimpses->thread = 0; /* a pause must not pass for being blocked */
    if (tick.paused || !thread ||
        (thread == glimpses->thread && !is_slow && ++glimpses->ticks_unseen < TICKS_IN_STALL) ||
        !os_glimpse_thread(process, thread, &now))
        return;
    /* The count of a thread that stays on its CPU moves only with the kernel's own tick. */
    if (thread == glimpses->thread && now.state == RUNNING &&
        tick.end - glimpses->since.start < 2 * os_tick_length())
        return;
    if (!tick.bytes && now.state == BLOCKED && job->ioengine == IOLAB__ENGINE__ENGINE_IO_URING)
        ask_helper(process, job->sqthread_poll ? os_polling_thread(process, thread) : thread, &now);
    if (thread == glimpses->thread) {
        divide(glimpses, job, &now);
    } else if (now.state != RUNNING) { /* with no counts to go by, its state stands for the tick */
        add(glimpses, (struct stack_key){.state = now.state}, now.stack, tick.end - tick.start);
        stack_log_end_slice(&glimpses->log, tick);
    }
    glimpses->thread = thread;
    glimpses->running = now.running;
    glimpses->runnable = now.runnable;
    glimpses->turns = now.turns;
    glimpses->faults = now.faults;
    glimpses->since = (struct tick){.start = tick.end};
    glimpses->ticks_unseen = 0;
}

/*
 * On a crowded machine a thread always waits for a CPU, whatever else goes wrong. That explains a
 * stall only if it left the thread a far smaller part of the time than it usually has.
 */
static bool is_starved(const struct stack_log *log)
{
    double stall = 0, rest = 0, own_in_stall = 0, own_in_rest = 0;

    FOR_EACH (stack, *log) {
        bool is_own = stack->key.state != RUNNABLE;

        stall += stack->in_stall;
        rest += stack->time - stack->in_stall;
        own_in_stall += is_own ? stack->in_stall : 0;
        own_in_rest += is_own ? stack->time - stack->in_stall : 0;
    }
    if (rest < stall / 100) /* too little to say what is usual */
        rest = own_in_rest = 1;
    return STARVATION * own_in_stall * rest < own_in_rest * stall;
}

struct doing glimpses_of_stall(struct glimpses *glimpses, const struct stall *stall,
                               struct arena *arena)
{
    double times[STOPPED + 1] = {0}, faulting = 0;
    struct doing doing = {.state = RUNNING};
    struct branches stacks = {0};
    bool shows_nothing;

    stack_log_select(&glimpses->log, stall);
    FOR_EACH (stack, glimpses->log) {
        times[stack->key.state] += stack->in_stall;
        faulting += stack->key.is_faulting ? stack->in_stall : 0;
    }
    for (Iolab__ThreadState state = BLOCKED; state <= STOPPED; state++)
        doing.state = times[state] > times[doing.state] ? state : doing.state;
    doing.is_faulting = faulting > times[RUNNING] / 2;
    shows_nothing = doing.state == RUNNING && !doing.is_faulting;
    if (times[RUNNABLE] > times[doing.state] && (shows_nothing || is_starved(&glimpses->log)))
        doing.state = RUNNABLE;
    FOR_EACH (stack, glimpses->log)
        if (stack->key.state == doing.state && stack->in_stall > 0 && stack->key.size > 1)
            *ARENA_PUSH(arena, stacks.list, stacks.count) =
                (struct branch){stack->key.frames, stack->in_stall, 0};
    doing.is_known = times[doing.state] > 0;
    doing.stack = stack_tree_trunk(stacks, arena);
    return doing;
}
