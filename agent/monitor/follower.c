#include "agent/monitor/follower.h"

#include <string.h>

#include "common/clock.h"

/*
 * A recorded switch costs its thread up to 8 us on a virtual machine, mostly in unwinding the stack
 * and setting timers. One for each SWITCH_INTERVAL is then well under 1% of its time.
 */
#define SWITCH_INTERVAL (1200 * MICROSECOND)
#define SWITCHES_IN_WINDOW 50 /* more than it can afford, before it takes a gap */
#define SHORTEST_WINDOW MILLISECOND
#define READ_INTERVAL (25 * MILLISECOND)
#define LONGEST_GAP (100 * MILLISECOND)
#define BUFFERS_IN_STRIDE 8 /* with more, turning it on and off costs more, so it is done less */

#define SHORTEST_GLIMPSED_SLEEP (500 * MICROSECOND) /* a shorter one may end as it is looked at */
#define MOST_SLEEPERS 1024
#define FIRST_SAMPLES 64 /* are taken densely, so that a trial of a few milliseconds has some */

struct sleeper {
    pid_t thread;
    uint32_t stack;
    uint64_t since; /* its time is logged up to this */
    uint64_t trusted_from;
};

/* A gauge's measured time: a span, less some checks. */
struct measured {
    struct reading span, checks[RECENT_CHECKS];
};

struct follower {
    struct follower_setup setup;
    struct os_sampler *sampler;
    struct sleeper sleepers[MOST_SLEEPERS]; /* those that are off their CPUs */
    size_t sleeper_count;
    struct follower_tally tally;

    bool is_on;
    uint64_t opened, read, due; /* when its window was, when it last was, and when it is next */
    uint64_t gap;               /* before the window, if nothing stands for that yet */
    uint64_t interval, stride;
    uint64_t debt; /* the time that would have to pass for its switches to be cheap enough */

    /* While it reads. */
    struct stack_log *log;
    struct measured measured;
    double weight;
    uint64_t switches;
};

struct follower *follower_open(struct follower_setup setup, struct error *err)
{
    struct os_sampler *sampler = os_sampler_open(setup.sampler, err);
    struct follower *follower = sampler ? xcalloc(1, sizeof *follower) : NULL;

    if (!follower)
        return NULL;
    follower->setup = setup;
    follower->sampler = sampler;
    follower->stride = 1 + os_sampler_buffers(setup.sampler.inherits) / BUFFERS_IN_STRIDE;
    follower->interval = SHORTEST_WINDOW;
    return follower;
}

void follower_close(struct follower *follower, struct follower_tally *tally)
{
    tally->lost += follower->tally.lost + os_sampler_close(follower->sampler);
    tally->samples += follower->tally.samples;
    tally->cpu_samples += follower->tally.cpu_samples;
    tally->threads += !follower->setup.is_helper;
    tally->covered += follower->setup.is_helper ? 0 : follower->tally.covered;
    tally->in_gaps += follower->setup.is_helper ? 0 : follower->tally.in_gaps;
    free(follower);
}

/* Before the oldest check that the gauge still holds, there may have been others. */
static struct measured measured_of(const struct gauge *gauge)
{
    struct measured measured = {.span = cell_read(&gauge->span)};
    uint64_t oldest = UINT64_MAX;

    for (size_t i = 0; i < RECENT_CHECKS; i++) {
        measured.checks[i] = cell_read(&gauge->checks[i]);
        oldest = MIN(oldest, measured.checks[i].first);
    }
    measured.span.first = measured.span.first ? MAX(measured.span.first, oldest) : UINT64_MAX;
    measured.span.second = measured.span.second ? measured.span.second : UINT64_MAX;
    return measured;
}

static uint64_t overlap(struct reading span, uint64_t from, uint64_t to)
{
    from = MAX(from, span.first);
    to = MIN(to, span.second);
    return to > from ? to - from : 0;
}

/* What the measured time between two instants stands for. */
static double weighed(const struct follower *follower, uint64_t from, uint64_t to)
{
    const struct measured *measured = &follower->measured;
    uint64_t time = overlap(measured->span, from, to);

    for (size_t i = 0; i < RECENT_CHECKS; i++)
        time -= MIN(time, overlap(measured->checks[i], MAX(from, measured->span.first), to));
    return (double)time * follower->weight;
}

static void log_sleep(struct follower *follower, struct sleeper *sleeper, uint64_t until)
{
    if (until >= sleeper->trusted_from && until > sleeper->since) {
        stack_log_add(follower->log, sleeper->stack, weighed(follower, sleeper->since, until));
        sleeper->since = until;
    }
}

static void add_sleeper(struct follower *follower, struct sleeper sleeper)
{
    if (follower->sleeper_count < MOST_SLEEPERS)
        follower->sleepers[follower->sleeper_count++] = sleeper;
}

static void wake(struct follower *follower, const struct os_record *record, double weight)
{
    for (size_t i = 0; i < follower->sleeper_count; i++) {
        struct sleeper *sleeper = &follower->sleepers[i];

        if (sleeper->thread != record->thread)
            continue;
        log_sleep(follower, sleeper, record->time);
        follower->log->list[sleeper->stack].wakings += weight;
        *sleeper = follower->sleepers[--follower->sleeper_count];
        return;
    }
}

static void take_record(void *context, const struct os_record *record)
{
    struct follower *follower = context;
    bool is_own = follower->setup.is_program || record->thread == follower->setup.sampler.thread;
    double weight = weighed(follower, record->time, record->time + 1);
    struct stack_key key;
    uint32_t stack;

    if (record->kind == RECORD_LOST) {
        follower->tally.lost += record->amount;
        follower->sleeper_count = 0; /* any of them may have gone on */
    }
    if (record->kind == RECORD_LOST || record->time < follower->opened)
        return;
    wake(follower, record, weight);
    if (record->kind == RECORD_RESUMED || (record->state == RUNNING && weight == 0))
        return;
    key = (struct stack_key){record->state, .is_helper = follower->setup.is_helper || !is_own,
                             .frames = record->frames,
                             .size = record->depth * sizeof *record->frames};
    stack = stack_log_find(follower->log, key);
    follower->tally.samples += weight > 0;
    if (record->state == RUNNING) {
        follower->tally.cpu_samples += !key.is_helper;
        stack_log_add(follower->log, stack, (double)record->amount * weight);
    } else {
        follower->switches++;
        add_sleeper(follower, (struct sleeper){record->thread, stack, record->time, 0});
    }
}

/* A long sleep that began in the gap has left no record, so the thread is asked. */
static void glimpse_sleep(struct follower *follower)
{
    pid_t thread = follower->setup.sampler.thread;
    struct os_glimpse glimpse;
    struct stack_key key = {BLOCKED, .is_helper = follower->setup.is_helper, .is_named = true,
                            .frames = glimpse.stack};

    if (!os_glimpse_thread(follower->setup.process, thread, &glimpse) || !*glimpse.stack)
        return;
    key.size = strlen(glimpse.stack) + 1;
    add_sleeper(follower,
                (struct sleeper){thread, stack_log_find(follower->log, key), follower->opened,
                                 monotonic_ns() + SHORTEST_GLIMPSED_SLEEP});
}

static enum sampling usual_pace(const struct follower *follower)
{
    return follower->tally.samples < FIRST_SAMPLES ? SAMPLING_DENSE : SAMPLING_STEADY;
}

static void open_window(struct follower *follower)
{
    uint64_t gap = follower->read ? monotonic_ns() - follower->read : 0;
    uint64_t length = follower->interval * follower->stride;

    os_sampler_set(follower->sampler, gap > 7 * length ? SAMPLING_DENSE : usual_pace(follower));
    follower->is_on = true;
    follower->gap = gap;
    follower->read = follower->opened = monotonic_ns();
    follower->due = follower->opened + length;
    glimpse_sleep(follower);
}

/* Decides, from the latest switches, whether to go on sampling and for how long. */
static void pace(struct follower *follower, uint64_t passed)
{
    uint64_t now = follower->read, owed = follower->debt + follower->switches * SWITCH_INTERVAL;
    uint64_t full = passed * SWITCHES_IN_WINDOW / MAX(follower->switches, 1);

    follower->interval =
        MIN(MAX(MIN(full, 2 * follower->interval), SHORTEST_WINDOW), READ_INTERVAL);
    follower->debt = owed - MIN(owed, passed);
    follower->is_on = follower->debt < SWITCHES_IN_WINDOW * SWITCH_INTERVAL * follower->stride / 2;
    os_sampler_set(follower->sampler, follower->is_on ? usual_pace(follower) : SAMPLING_OFF);
    if (follower->is_on) {
        /* On a multiple, so that the agent wakes once for all its followers. */
        follower->due = (now / follower->interval + 1) * follower->interval;
        return;
    }
    follower->due = now + MIN(follower->debt, LONGEST_GAP * follower->stride);
    follower->debt = follower->sleeper_count = 0;
}

static void read_window(struct follower *follower)
{
    uint64_t now = monotonic_ns(), passed = MAX(now - follower->read, 1);
    double gap;

    follower->measured = measured_of(follower->setup.gauge);
    follower->weight = 1;
    gap = weighed(follower, follower->read - follower->gap, follower->read);
    follower->weight += gap / MAX(weighed(follower, follower->read, now), SHORTEST_WINDOW / 2.0);
    follower->switches = follower->gap = 0;
    os_sampler_read(follower->sampler, take_record, follower);
    for (size_t i = 0; i < follower->sleeper_count; i++)
        log_sleep(follower, &follower->sleepers[i], now);
    follower->tally.covered += weighed(follower, follower->read, now);
    follower->tally.in_gaps += gap;
    follower->read = now;
    pace(follower, passed);
}

uint64_t follower_poll(struct follower *follower, struct stack_log *log, bool at_once)
{
    bool is_due = monotonic_ns() >= follower->due;

    follower->log = log;
    /* A window that stands for a gap is not cut short, or a moment would stand for all of that. */
    if (follower->is_on && (is_due || (at_once && !follower->gap)))
        read_window(follower);
    else if (is_due)
        open_window(follower);
    return follower->due;
}
