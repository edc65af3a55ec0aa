/* What one job's threads are doing during a trial: by glimpses, and by any samples. */
#pragma once

#include "agent/monitor/followers.h"
#include "agent/monitor/glimpses.h"
#include "agent/monitor/series.h"

struct trace {
    /* The caller sets these, and then calls trace_init. */
    const Iolab__Job *job;
    size_t jobs; /* of its trial */
    pid_t worker;
    struct followers followers;

    struct glimpses glimpses;
    struct stack_log sampled;
};

void trace_init(struct trace *trace);

/* Returns when to call again, on the monotonic clock, or `due` if that is sooner. */
uint64_t trace_poll(struct trace *trace, uint64_t due);

/* `thread` is one of the job's that is at work, or 0. */
void trace_end_tick(struct trace *trace, pid_t thread, struct tick tick);

/* Adds the stalls, each with its state and its likely cause, and the profile. Frees the trace. */
void trace_finish(struct trace *trace, struct stall_list stalls, const struct series *counters,
                  Iolab__JobResult *job, struct arena *arena);
