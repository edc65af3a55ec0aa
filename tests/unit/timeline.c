/*
 * Trials on a made-up timeline: a worker's real thread and the agent's real monitor, with a clock,
 * a device and kernel counters that are this file's. Every figure is then known beforehand.
 */
#include "tests/unit/unit.h"

#include <stdio.h>
#include <string.h>

#include "agent/monitor/monitor.h"
#include "agent/os/threads.h"
#include "agent/worker/result.h"
#include "proto/wire.h"

#define MS MILLISECOND
#define START (1000 * SECOND)
#define TICK (25 * MS) /* a quarter of the default stall_min */
#define MOST_IN_FLIGHT 4

/* Times count from the trial's start. With a period, it recurs. */
struct spell {
    uint64_t start, length, period;
};

/* What the system says of the thread while the worker is paused. */
struct conduct {
    bool is_seen;
    Iolab__ThreadState state;
    const char *channel;
    uint64_t faults; /* for each millisecond */
    uint64_t rivals; /* threads that share its CPU, all through the trial */
};

struct script {
    uint64_t service; /* how long the device takes over each request */
    struct spell worker_paused, agent_paused;
    uint64_t growth[COUNTERS]; /* for each millisecond that the worker is paused */
    struct conduct conduct;
};

static struct world {
    struct script script;
    uint64_t now, poll_due;
    struct monitor *monitor;
    struct request *in_flight[MOST_IN_FLIGHT];
    uint64_t done_at[MOST_IN_FLIGHT], device_free_at;
    unsigned count;
    uint64_t longest_shown; /* of the stalls that progress has told of while they lasted */
    struct arena arena;
} world;

static union {
    struct board board;
    char room[sizeof(struct board) + sizeof(struct gauge)];
} shared;

static struct runner runner;

/* How much of a spell has passed by an instant. */
static uint64_t time_in(struct spell spell, uint64_t instant)
{
    uint64_t since = instant - MIN(instant, START + spell.start);

    if (!spell.period)
        return MIN(since, spell.length);
    return since / spell.period * spell.length + MIN(since % spell.period, spell.length);
}

/* The first instant from this one on that is outside the spell. */
static uint64_t after(struct spell spell, uint64_t instant)
{
    uint64_t since = instant - (START + spell.start);

    if (instant < START + spell.start)
        return instant;
    since = spell.period ? since % spell.period : since;
    return since < spell.length ? instant + spell.length - since : instant;
}

/* The worker waits for an instant, and meanwhile the agent polls whenever it has asked to. */
static void wait_until(uint64_t instant)
{
    instant = after(world.script.worker_paused, MAX(instant, world.now));
    while (world.monitor && world.poll_due < instant &&
           after(world.script.agent_paused, world.poll_due) < instant) {
        Iolab__Progress progress = IOLAB__PROGRESS__INIT;

        world.now = MAX(world.now, after(world.script.agent_paused, world.poll_due));
        world.poll_due = monitor_poll(world.monitor);
        monitor_preview(world.monitor, &progress);
        world.longest_shown = MAX(world.longest_shown, progress.stalled_for);
    }
    world.now = instant;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */

int clock_gettime(clockid_t clock, struct timespec *now)
{
    *now = timespec_of(clock == CLOCK_MONOTONIC ? world.now : 0); /* nothing takes CPU time */
    return 0;
}

int nanosleep(const struct timespec *length, struct timespec *left)
{
    (void)left;
    wait_until(world.now + (uint64_t)length->tv_sec * SECOND + (uint64_t)length->tv_nsec);
    return 0;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

void os_read_counters(const uint64_t *devices, size_t device_count, uint64_t values[COUNTERS])
{
    (void)devices, (void)device_count;
    for (size_t i = 0; i < COUNTERS; i++)
        values[i] = world.script.growth[i] * time_in(world.script.worker_paused, world.now) / MS;
}

pid_t os_thread_id(void)
{
    return 1;
}

/* Outside its pauses, the thread is on its CPU. */
bool os_glimpse_thread(pid_t process, pid_t thread, struct os_glimpse *glimpse)
{
    const struct conduct *paused = &world.script.conduct;
    uint64_t time = time_in(world.script.worker_paused, world.now);
    uint64_t awake = world.now - (paused->state == RUNNING ? 0 : time);

    (void)process, (void)thread;
    *glimpse = (struct os_glimpse){
        .running = awake / (paused->rivals + 1),
        .runnable = awake - awake / (paused->rivals + 1),
        .faults = paused->faults * time / MS,
    };
    if (paused->channel && after(world.script.worker_paused, world.now - 1) >= world.now) {
        glimpse->state = paused->state;
        snprintf(glimpse->stack, sizeof glimpse->stack, "%s;", paused->channel);
    }
    return paused->is_seen;
}

pid_t os_polling_thread(pid_t process, pid_t thread)
{
    (void)process, (void)thread;
    return 0;
}

pid_t os_blocked_helper(pid_t process, pid_t thread)
{
    (void)process, (void)thread;
    return 0;
}

/* The thread never waits for a CPU. */
int os_open_thread_times(void)
{
    return -1;
}

struct os_thread_times os_thread_times(int fd)
{
    (void)fd;
    return (struct os_thread_times){0};
}

uint64_t os_tick_length(void)
{
    return MS;
}

static int64_t device_transfer(void *unused, const struct request *request)
{
    (void)unused;
    wait_until(world.now + world.script.service);
    return request->length;
}

/* It serves one request at a time, in order. */
static int device_submit(void *unused, struct request **requests, unsigned count, bool reap_follows)
{
    (void)unused, (void)reap_follows;
    for (unsigned i = 0; i < count; i++) {
        world.device_free_at = MAX(world.device_free_at, world.now) + world.script.service;
        world.done_at[world.count] = world.device_free_at;
        world.in_flight[world.count++] = requests[i];
    }
    return (int)count;
}

static int device_reap(void *unused, unsigned least, unsigned most, uint64_t timeout,
                       struct request **done)
{
    unsigned count = 0;

    (void)unused;
    wait_until(MIN(world.done_at[least - 1], world.now + MIN(timeout, 3600 * SECOND)));
    for (; count < MIN(most, world.count) && world.done_at[count] <= world.now; count++) {
        done[count] = world.in_flight[count];
        done[count]->result = done[count]->length;
    }
    world.count -= count;
    for (unsigned i = 0; i < world.count; i++) {
        world.in_flight[i] = world.in_flight[i + count];
        world.done_at[i] = world.done_at[i + count];
    }
    return (int)count;
}

static const struct engine device = {
    .transfer = device_transfer, .submit = device_submit, .reap = device_reap};

static Iolab__Pair *pair(uint64_t read, uint64_t write)
{
    Iolab__Pair *both = wire_new(&world.arena, &iolab__pair__descriptor);

    WIRE_SET(both, read, read);
    WIRE_SET(both, write, write);
    return both;
}

/* It moves 1 MiB in blocks of 4 KiB; or if there is a runtime, goes on for that long. */
static Iolab__Job *new_job(Iolab__Pattern__Kind kind, uint64_t runtime)
{
    Iolab__Job *job = wire_new(&world.arena, &iolab__job__descriptor);

    job->name = job->file_stem = arena_strdup(&world.arena, "j");
    job->ioengine = IOLAB__ENGINE__ENGINE_NULL;
    job->rw = wire_new(&world.arena, &iolab__pattern__descriptor);
    job->rw->kind = kind;
    job->size = wire_new(&world.arena, &iolab__amount__descriptor);
    WIRE_SET(job->size, bytes, MIB);
    job->runtime = runtime;
    job->time_based = runtime != 0;
    return job;
}

static Iolab__Job *reader(uint64_t runtime)
{
    return new_job(IOLAB__PATTERN__KIND__READ, runtime);
}

/* To the monitor, the job is one on files. */
static const Iolab__Result *run(Iolab__Job *job, struct script script)
{
    static const atomic_bool never;
    Iolab__Job on_files = *job, *watched = &on_files;
    Iolab__Case workload = IOLAB__CASE__INIT, watched_workload;
    Iolab__Result *result = wire_new(&world.arena, &iolab__result__descriptor);
    struct policy policy = {.arena = &world.arena, .lasting_arena = &world.arena};
    struct thread_group group = {.runners = &(struct runner *){&runner}, .count = 1};
    struct layout layout;
    struct error err;

    world = (struct world){.script = script, .now = START - 5 * MS, .arena = world.arena};
    memset(&shared, 0, sizeof shared);
    on_files.ioengine = IOLAB__ENGINE__ENGINE_PSYNC;
    workload.n_jobs = 1;
    workload.jobs = &job;
    watched_workload = workload;
    watched_workload.jobs = &watched;
    assert_int_equal(layout_build(&layout, &policy, &workload, NULL, NULL, &err), 0);
    runner = (struct runner){.job = job, .layout = layout.threads, .seed = 1};
    runner.loop.stop = &never;
    runner.loop.gauge = shared.board.gauges;
    assert_int_equal(runner_prepare(&runner, &err), 0);
    runner.loop.engine = &device;
    world.monitor = monitor_new(&(struct monitor_setup){.workload = &watched_workload,
                                                        .board = &shared.board,
                                                        .followers = &(struct followers){0},
                                                        .start_at = START});
    assert_int_equal(runner_run(&runner, START, &err), 0);
    result_add_measurements(&group, &layout, (uint64_t[]){0}, result, &world.arena);
    monitor_finish(world.monitor, result, &world.arena);
    world.monitor = NULL;
    arena_move(&world.arena, &runner.arena);
    return result;
}

static const Iolab__JobResult *run_job(Iolab__Job *job, struct script script)
{
    return run(job, script)->jobs[0];
}

/* Of the last trial's reads. A bucket is less than a hundredth wide. */
#define assert_percentile(kind, percent, expected)                                       \
    assert_near(histogram_percentile(runner.measured[DIR_READ].kind, percent), expected, \
                (double)(expected) / 100)

TEST(the_latencies_of_one_request_at_a_time_add_up_to_the_duration)
{
    const Iolab__JobResult *job = run_job(
        reader(SECOND), (struct script){.service = MS, .worker_paused = {500 * MS, 50 * MS, 0}});

    assert_int_equal(job->duration, SECOND);
    assert_int_equal(job->measurements[0]->ops, 950);
    assert_int_equal(job->measurements[0]->latency->sum, SECOND);
    assert_int_equal(job->measurements[0]->latency->max, 51 * MS);
    assert_int_equal(job->stall_count, 0);
}

TEST(a_full_queue_has_the_devices_rate_and_its_depth_times_the_latency)
{
    Iolab__Job *queued = reader(SECOND);
    const Iolab__JobResult *job;

    queued->iodepth = 4;
    job = run_job(queued, (struct script){.service = MS});
    assert_int_equal(job->measurements[0]->ops * MS, job->duration);
    assert_percentile(latency, 50, 4 * MS);
}

TEST(a_pause_is_a_stall_of_that_length_and_shows_while_it_lasts)
{
    for (uint64_t depth = 1; depth <= 4; depth += 3) {
        Iolab__Job *asked = reader(2500 * MS);
        const Iolab__JobResult *job;
        size_t empty = 0;

        asked->iodepth = depth;
        job = run_job(asked,
                      (struct script){.service = MS, .worker_paused = {1200 * MS, 600 * MS, 0}});
        assert_int_equal(job->n_stalls, 1);
        assert_int_equal(job->stalls[0]->start, 1200 * MS);
        assert_int_equal(job->stalls[0]->duration, 600 * MS);
        assert_int_equal(job->stall_time, 600 * MS);
        assert_int_equal(world.longest_shown, 600 * MS);
        for (size_t i = 0; i < job->samples[0]->n_ops; i++)
            empty += !job->samples[0]->ops[i];
        assert_int_equal(empty, 5);
    }
}

TEST(a_pause_among_operations_that_outlast_a_tick_is_a_stall_of_that_length)
{
    const Iolab__JobResult *job =
        run_job(reader(2500 * MS),
                (struct script){.service = 60 * MS, .worker_paused = {1210 * MS, 600 * MS, 0}});

    assert_int_equal(job->n_stalls, 1);
    assert_near(job->stalls[0]->duration, 600 * MS, TICK);
}

TEST(a_stall_that_lasts_to_the_end_counts)
{
    const Iolab__JobResult *job = run_job(
        reader(800 * MS), (struct script){.service = MS, .worker_paused = {500 * MS, 700 * MS, 0}});

    assert_int_equal(job->n_stalls, 1);
    assert_int_equal(job->stalls[0]->start + job->stalls[0]->duration, job->duration);
    assert_int_equal(job->stalls[0]->duration, 700 * MS);
}

TEST(an_agent_that_is_kept_waiting_invents_no_stall_and_loses_no_count)
{
    const Iolab__JobResult *job =
        run_job(reader(3 * SECOND),
                (struct script){.service = MS, .agent_paused = {310 * MS, 400 * MS, SECOND}});
    uint64_t ops = 0, time = 0;

    for (size_t i = 0; i < job->samples[0]->n_ops; i++) {
        ops += job->samples[0]->ops[i];
        time += job->samples[0]->durations[i];
    }
    assert_int_equal(job->stall_count, 0);
    assert_int_equal(ops, 3000);
    assert_int_equal(time, 3 * SECOND);
}

TEST(a_pause_of_the_whole_machine_is_a_stall_of_that_length)
{
    struct spell pause = {1200 * MS, 600 * MS, 0};
    const Iolab__JobResult *job =
        run_job(reader(2500 * MS),
                (struct script){.service = MS, .worker_paused = pause, .agent_paused = pause});

    assert_int_equal(job->n_stalls, 1);
    assert_near(job->stalls[0]->duration, 600 * MS, 2 * TICK);
}

TEST(a_slow_pace_is_no_stall)
{
    Iolab__Job *paced = reader(10 * SECOND), *thinking = reader(10 * SECOND);
    struct script quick = {.service = MS};
    const Iolab__JobResult *job;

    paced->rate_iops = pair(4, 4);
    job = run_job(paced, quick);
    assert_int_equal(job->measurements[0]->ops, 40);
    assert_int_equal(job->stall_count, 0);

    paced->rate_process = IOLAB__RATE_PROCESS__RATE_PROCESS_POISSON;
    job = run_job(paced, quick);
    assert_near(job->measurements[0]->ops, 40, 19); /* three standard deviations */
    assert_int_equal(job->stall_count, 0);

    thinking->thinktime = 299 * MS;
    job = run_job(thinking, quick);
    assert_int_equal(job->measurements[0]->ops, 34);
    assert_int_equal(job->stall_count, 0);
}

/* The 15 slowest of 1,500 were due in the pause's first 15 ms, and are served 0.1 ms apart. */
TEST(under_a_rate_limit_a_pause_delays_all_that_it_held_back)
{
    for (uint64_t depth = 1; depth <= 4; depth += 3) {
        Iolab__Job *paced = reader(1500 * MS);
        const uint64_t each = MS / 10;
        struct script script = {.service = each, .worker_paused = {500 * MS, 400 * MS, 0}};

        paced->iodepth = depth;
        paced->rate_iops = pair(1000, 1000);
        assert_int_equal(run_job(paced, script)->measurements[0]->ops, 1500);
        assert_percentile(latency, 99, 400 * MS - 15 * (MS - each));
        assert_percentile(service, 99, depth * each);
    }
}

TEST(rates_hold_for_each_direction)
{
    Iolab__Job *mixed = new_job(IOLAB__PATTERN__KIND__RANDRW, SECOND);
    const Iolab__JobResult *job;

    mixed->rate = pair(4 * MIB, MIB);
    job = run_job(mixed, (struct script){.service = MS / 100});
    assert_int_equal(job->duration, SECOND);
    assert_int_equal(job->measurements[0]->bytes, 4 * MIB);
    assert_int_equal(job->measurements[1]->bytes, MIB);
}

TEST(a_ramp_and_a_start_delay_are_not_measured)
{
    Iolab__Job *asked = reader(400 * MS);
    const Iolab__JobResult *job;

    asked->rate_iops = pair(1000, 1000);
    asked->ramp_time = 300 * MS;
    asked->startdelay = wire_new(&world.arena, &iolab__range__descriptor);
    asked->startdelay->low = asked->startdelay->high = 200 * MS;
    job = run_job(asked, (struct script){.service = MS / 10});
    assert_int_equal(job->measurements[0]->ops, 400);
    assert_int_equal(job->duration, 400 * MS);
    assert_int_equal(job->samples[0]->start, 500 * MS);
    assert_int_equal(runner.phases[PHASE_RAMP], 300 * MS);
}

/* At 2 MiB/s, 154 blocks are due in the first 300 ms. */
TEST(a_ramp_counts_against_size_unless_it_uses_it_all)
{
    Iolab__Job *writer = new_job(IOLAB__PATTERN__KIND__WRITE, 0);
    struct script quick = {.service = MS / 10};

    writer->rate = pair(2 * MIB, 2 * MIB);
    writer->ramp_time = 300 * MS;
    assert_int_equal(run_job(writer, quick)->measurements[0]->ops, 256 - 154);
    writer->loops = 2;
    assert_int_equal(run_job(writer, quick)->measurements[0]->ops, 512 - 154);
    writer->ramp_time = 10 * SECOND;
    assert_int_equal(run_job(writer, quick)->measurements[0]->ops, 512);
}

TEST(thinking_is_not_latency_under_a_rate_limit)
{
    Iolab__Job *thinking = reader(500 * MS);

    thinking->thinktime = 10 * MS;
    thinking->rate_iops = pair(1000, 1000);
    assert_int_equal(run_job(thinking, (struct script){.service = MS})->measurements[0]->ops, 46);
    assert_percentile(latency, 100, MS);
}

TEST(time_in_pauses_is_kept_apart_from_time_blocked)
{
    Iolab__Job *thinking = reader(SECOND);
    const Iolab__Budget *budget;

    thinking->thinktime = 9 * MS;
    thinking->ramp_time = 100 * MS;
    budget = run_job(thinking, (struct script){.service = MS})->budget;
    assert_int_equal(budget->blocked + budget->runnable + budget->paused, SECOND);
    assert_int_equal(budget->paused, 900 * MS);

    /* It is stopped in a pause, which ends 205 ms late. The first of those passes for waking up. */
    budget =
        run_job(thinking, (struct script){.service = MS, .worker_paused = {505 * MS, 210 * MS, 0}})
            ->budget;
    assert_int_equal(budget->blocked + budget->runnable, (80 + 204) * MS);
}

TEST(a_trial_starts_at_its_instant_or_says_how_late_it_was)
{
    const Iolab__Result *result = run(reader(SECOND), (struct script){.service = MS});

    assert_int_equal(result->start_error, 0);
    assert_int_equal(result->jobs[0]->samples[0]->start, 0);
    result = run(reader(SECOND), (struct script){.service = MS, .worker_paused = {0, 70 * MS, 0}});
    assert_int_equal(result->start_error, 70 * MS);
    assert_int_equal(result->jobs[0]->samples[0]->start, 70 * MS);
}

#define FLUSHING [COUNTER_WRITTEN_BACK_BYTES] = MIB, [COUNTER_DEVICE_BUSY_NS] = MS
#define SHORT_OF_MEMORY [COUNTER_MEMORY_PRESSURE_NS] = MS, [COUNTER_DIRECT_RECLAIM_PAGES] = 100

TEST(each_stall_that_recurs_is_found_with_the_cause_that_the_counters_show)
{
    static const struct {
        const char *cause;
        Iolab__Pattern__Kind kind;
        uint64_t growth[COUNTERS];
    } cases[] = {
        {"writeback", IOLAB__PATTERN__KIND__WRITE, {FLUSHING}},
        {"device", IOLAB__PATTERN__KIND__READ, {FLUSHING}},
        {"device", IOLAB__PATTERN__KIND__WRITE, {[COUNTER_IO_PRESSURE_NS] = MS}},
        {"reclaim", IOLAB__PATTERN__KIND__WRITE, {SHORT_OF_MEMORY, FLUSHING}},
        {"compaction",
         IOLAB__PATTERN__KIND__READ,
         {SHORT_OF_MEMORY, [COUNTER_COMPACTION_STALLS] = 1}},
        {"cpu", IOLAB__PATTERN__KIND__WRITE, {[COUNTER_CPU_PRESSURE_NS] = MS}},
        {"cpu",
         IOLAB__PATTERN__KIND__WRITE,
         {[COUNTER_STEAL_NS] = MS, [COUNTER_WRITTEN_BACK_BYTES] = MIB}},
        {"unknown", IOLAB__PATTERN__KIND__WRITE, {0}},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct script script = {.service = MS, .worker_paused = {700 * MS, 300 * MS, 2 * SECOND}};
        const Iolab__JobResult *job;

        memcpy(script.growth, cases[i].growth, sizeof script.growth);
        job = run_job(new_job(cases[i].kind, 7500 * MS), script);
        assert_int_equal(job->n_stalls, 4);
        for (size_t beat = 0; beat < job->n_stalls; beat++) {
            assert_int_equal(job->stalls[beat]->start, 700 * MS + beat * 2 * SECOND);
            assert_int_equal(job->stalls[beat]->duration, 300 * MS);
            assert_string_equal(job->stalls[beat]->cause, cases[i].cause);
        }
    }
}

#define CROWDED [COUNTER_CPU_PRESSURE_NS] = MS

TEST(what_the_thread_was_doing_outweighs_the_machines_counters)
{
    static const struct {
        const char *cause;
        struct conduct conduct;
        uint64_t growth[COUNTERS];
    } cases[] = {
        {"stopped", {true, STOPPED, "do_signal_stop", 0, 0}, {CROWDED, FLUSHING}},
        {"blocked", {true, BLOCKED, "percpu_rwsem_wait", 0, 0}, {CROWDED, FLUSHING}},
        {"blocked", {true, BLOCKED, "pipe_read", 0, 0}, {CROWDED}},
        {"device", {true, BLOCKED, "submit_bio_wait", 0, 0}, {[COUNTER_DEVICE_BUSY_NS] = MS}},
        {"writeback", {true, BLOCKED, "balance_dirty_pages", 0, 0}, {0}},
        {"cpu", {true, RUNNABLE, NULL, 0, 0}, {FLUSHING}},
        {"faults", {true, RUNNING, NULL, 400, 0}, {CROWDED, FLUSHING}},
        {"faults", {true, RUNNING, NULL, 100, 3}, {CROWDED}},
        {"cpu", {true, RUNNABLE, NULL, 0, 3}, {CROWDED}},
        {"reclaim", {true, RUNNING, NULL, 400, 0}, {SHORT_OF_MEMORY}},
        {"unknown", {true, RUNNING, NULL, 0, 0}, {CROWDED, FLUSHING}},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct script script = {MS, {700 * MS, 110 * MS, SECOND}, .conduct = cases[i].conduct};
        const Iolab__JobResult *job;

        memcpy(script.growth, cases[i].growth, sizeof script.growth);
        job = run_job(new_job(IOLAB__PATTERN__KIND__WRITE, 3 * SECOND), script);
        assert_int_equal(job->n_stalls, 3);
        for (Iolab__Stall **stall = job->stalls; stall < job->stalls + job->n_stalls; stall++) {
            assert_string_equal((*stall)->cause, cases[i].cause);
            assert_true((*stall)->has_state);
            assert_int_equal((*stall)->state, script.conduct.state);
            assert_true(text_equal((*stall)->has_stack ? job->stacks[(*stall)->stack] : NULL,
                                   script.conduct.channel));
        }
    }
}

RUN_TESTS(cmocka_unit_test(the_latencies_of_one_request_at_a_time_add_up_to_the_duration),
          cmocka_unit_test(a_full_queue_has_the_devices_rate_and_its_depth_times_the_latency),
          cmocka_unit_test(a_pause_is_a_stall_of_that_length_and_shows_while_it_lasts),
          cmocka_unit_test(a_pause_among_operations_that_outlast_a_tick_is_a_stall_of_that_length),
          cmocka_unit_test(a_stall_that_lasts_to_the_end_counts),
          cmocka_unit_test(an_agent_that_is_kept_waiting_invents_no_stall_and_loses_no_count),
          cmocka_unit_test(a_pause_of_the_whole_machine_is_a_stall_of_that_length),
          cmocka_unit_test(a_slow_pace_is_no_stall),
          cmocka_unit_test(under_a_rate_limit_a_pause_delays_all_that_it_held_back),
          cmocka_unit_test(rates_hold_for_each_direction),
          cmocka_unit_test(a_ramp_and_a_start_delay_are_not_measured),
          cmocka_unit_test(a_ramp_counts_against_size_unless_it_uses_it_all),
          cmocka_unit_test(thinking_is_not_latency_under_a_rate_limit),
          cmocka_unit_test(time_in_pauses_is_kept_apart_from_time_blocked),
          cmocka_unit_test(a_trial_starts_at_its_instant_or_says_how_late_it_was),
          cmocka_unit_test(each_stall_that_recurs_is_found_with_the_cause_that_the_counters_show),
          cmocka_unit_test(what_the_thread_was_doing_outweighs_the_machines_counters))
