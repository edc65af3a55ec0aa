/*
 * What a job was doing in its stalls, with no privileges: from time to time, and whenever the job
 * is slow, the agent looks at the state and the counts of one of its threads.
 */
#pragma once

#include "agent/monitor/stack_log.h"
#include "agent/worker/board.h"

struct glimpses {
    struct stack_log log;

    pid_t thread; /* of the last glimpse, or 0 */
    uint64_t running, runnable, turns, faults;
    struct tick since; /* from then to the end of the latest tick */
    uint64_t ticks, bytes, ticks_unseen;
};

/* After each of the job's ticks. `thread` is one that is at work, or 0. */
void glimpses_take(struct glimpses *glimpses, const Iolab__Job *job, pid_t process, pid_t thread,
                   struct tick tick);

struct doing {
    bool is_known;
    Iolab__ThreadState state; /* for most of the stall, beyond its usual wait for a CPU */
    bool is_faulting;
    char *stack; /* names from the root, each followed by ';'; or NULL */
};

struct doing glimpses_of_stall(struct glimpses *glimpses, const struct stall *stall,
                               struct arena *arena);
