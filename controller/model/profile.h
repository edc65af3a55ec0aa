/* Where the time of some trials' threads went: in a few parts, and by kernel stack. */
#pragma once

#include <stdint.h>

#include "common/text.h"
#include "proto/stack_frames.h"

enum thread_state {
    THREAD_RUNNING,
    THREAD_RUNNABLE,
    THREAD_BLOCKED,
    THREAD_STATES,
};

static inline double states_sum(const double *by_state)
{
    return by_state[THREAD_RUNNING] + by_state[THREAD_RUNNABLE] + by_state[THREAD_BLOCKED];
}

/* The state that has the most time; of equals, the first. */
static inline enum thread_state states_longest(const double *by_state)
{
    enum thread_state longest = 0;

    for (enum thread_state state = 0; state < THREAD_STATES; state++)
        longest = by_state[state] > by_state[longest] ? state : longest;
    return longest;
}

/* The parts of a time budget. */
enum part {
    PART_USER,
    PART_KERNEL,
    PART_RUNNABLE,
    PART_BLOCKED,
    PART_PAUSED, /* on purpose, for thinktime or a rate */
    PARTS,
};

extern const char *const part_names[PARTS];

/* Of one job in one trial, summed over its threads. */
struct budget {
    int64_t trial_id;
    unsigned job_position;
    double parts_ns[PARTS];
    double data_ops, bytes; /* of its operations that move data */
    double other_ops;
    double samples, lost_samples; /* of its stacks */
    bool is_mixed;                /* those that move data are of several kinds */
};

struct stack {
    const char *text;
    uint32_t *frames; /* places among the profile's functions, from the root */
    size_t depth;
    bool is_helpers;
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
    struct stack_times times; /* by trial, then by job; and so are the budgets */
    struct {
        struct budget *list;
        size_t count;
    } budgets;
};

/* NULL if that job of that trial has none. */
const struct budget *profile_budget(const struct profile *profile, int64_t trial_id,
                                    unsigned job_position);

/* Those of one job in one trial. */
struct stack_times profile_times(const struct profile *profile, int64_t trial_id,
                                 unsigned job_position);
