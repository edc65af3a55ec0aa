#include "agent/monitor/trace.h"

#include "agent/monitor/counters.h"
#include "agent/monitor/profile.h"
#include "proto/wire.h"

#define MOST_STALL_STACKS 4096 /* different ones, in a trial */

void trace_init(struct trace *trace)
{
    stack_log_init(&trace->glimpses.log, trace->jobs);
    stack_log_init(&trace->sampled, trace->jobs);
}

uint64_t trace_poll(struct trace *trace, uint64_t due)
{
    FOR_EACH (follower, trace->followers) {
        uint64_t own = follower_poll(*follower, &trace->sampled, false);

        due = MIN(due, own);
    }
    return due;
}

void trace_end_tick(struct trace *trace, pid_t thread, struct tick tick)
{
    FOR_EACH (follower, trace->followers)
        follower_poll(*follower, &trace->sampled, true);
    stack_log_end_slice(&trace->sampled, tick);
    glimpses_take(&trace->glimpses, trace->job, trace->worker, thread, tick);
}

/* The thread's own state comes first. The machine's counters may be of others' work. */
static const char *cause_of(struct doing doing, const char *counted)
{
    enum wait wait = doing.stack && doing.state == BLOCKED ? os_wait_of(doing.stack) : WAIT_OTHER;
    bool is_of_memory = words_contain("reclaim compaction", counted);

    if (!doing.is_known)
        return counted;
    if (doing.state == STOPPED)
        return "stopped";
    if (doing.state == RUNNABLE)
        return "cpu";
    if (doing.state == RUNNING && !is_of_memory)
        return doing.is_faulting ? "faults" : "unknown";
    if (wait == WAIT_LOCK || wait == WAIT_WRITEBACK)
        return wait == WAIT_LOCK ? "blocked" : "writeback";
    return words_contain("cpu unknown", counted) ? "blocked" : counted;
}

static void report_stall(struct trace *trace, struct profile *profile, const struct stall *found,
                         const char *counted, Iolab__JobResult *job, struct arena *arena)
{
    Iolab__Stall *stall = WIRE_ADD(arena, job, stalls, &iolab__stall__descriptor);
    struct doing doing = glimpses_of_stall(&trace->glimpses, found, profile->arena);
    char *sampled = profile->tally.threads ? profile_take_stall(profile, found, doing.state) : NULL;

    if (sampled && !(doing.stack && text_starts_with(doing.stack, HELPER_FRAME)))
        doing.stack = sampled;
    WIRE_SET(stall, start, found->start);
    WIRE_SET(stall, duration, found->duration);
    stall->cause = arena_strdup(arena, cause_of(doing, counted));
    if (doing.is_known)
        WIRE_SET(stall, state, doing.state);
    if (doing.is_known && doing.stack && job->n_stacks < MOST_STALL_STACKS / trace->jobs)
        WIRE_SET(stall, stack, profile_place_stack(job, doing.stack, arena));
}

void trace_finish(struct trace *trace, struct stall_list stalls, const struct series *counters,
                  Iolab__JobResult *job, struct arena *arena)
{
    struct arena scratch = {0};
    struct profile profile = {&trace->sampled, .threads = (size_t)trace->job->numjobs,
                              .jobs = trace->jobs, .is_of_program = job_runs_program(trace->job),
                              .arena = &scratch};

    profile.tally = followers_close(&trace->followers);
    profile_name_stacks(&profile);
    WIRE_SET(job, stall_count, stalls.count);
    WIRE_SET(job, stall_time, stalls.total_time);
    for (const struct stall *stall = stalls.stalls; stall < stalls.stalls + stalls.listed; stall++)
        report_stall(trace, &profile, stall, counters_likely_cause(counters, trace->job, stall),
                     job, arena);
    if (profile.tally.threads)
        profile_report(&profile, job, arena);
    stack_log_free(&trace->glimpses.log);
    stack_log_free(&trace->sampled);
    arena_free(&scratch);
}
