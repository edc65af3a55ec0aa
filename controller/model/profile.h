/* Where some trials' threads were, by kernel stack. */
#pragma once

#include <stdint.h>

#include "common/text.h"

#define USER_FRAME "[user]"     /* the whole stack of a thread that was in user code */
#define HELPER_FRAME "[helper]" /* the root of a stack of one of the engine's own threads */
#define OTHER_FRAME "[other]"   /* stands for what was too rare to keep */

enum thread_state {
    THREAD_RUNNING,
    THREAD_RUNNABLE,
    THREAD_BLOCKED,
    THREAD_STATES,
};

struct stack {
    const char *text;
    uint32_t *frames; /* places among the profile's functions, from the root */
    size_t depth;
};

struct stack_time {
    int64_t trial_id;
    unsigned job_position;
    enum thread_state state;
    uint32_t stack;
    double duration_ns, stalled_ns; /* the second is the part within the job's stalls */
};

struct stack_times {
    struct stack_time *list;
    size_t count;
};

struct profile {
    struct words functions;
    struct {
        struct stack *list;
        size_t count;
    } stacks;
    struct stack_times times; /* by trial, then by job */
};

/* Those of one job in one trial. */
struct stack_times profile_times(const struct profile *profile, int64_t trial_id,
                                 unsigned job_position);
