/* Why an effect is so, and what stalled threads did. docs/statistics.md has the method. */
#pragma once

#include "controller/model/activity.h"
#include "controller/model/effect.h"
#include "controller/model/profile.h"

/* A signal from the kernel's counters that differs between the sides of a pair. */
struct clue {
    const struct metric *signal;
    enum topic topic;
    double before, after;
    double strength;
    bool tested;        /* false if there were too few trials to tell it from noise */
    bool is_zero_page;  /* it counts the buffers' pages, and its lesser side has only that one */
    bool is_cost;       /* more of it should take more time */
    bool follows_size;  /* it would differ if only the size of an operation did */
    bool is_of_some;    /* of an effect's: only some of its pairs have it */
    bool is_irrelevant; /* it is of reads or writes, and the trial does none */
};

struct clues {
    struct clue *list;
    size_t count;
};

/* What else differs in one pair. */
struct evidence {
    const struct pair *pair;
    bool has_counters;  /* both sides do */
    struct clues clues; /* the strongest first */
    struct differences differences;
};

/* Time for each unit of work, at the baseline and at the other level. */
struct time_change {
    double before, after;
    struct limits limits; /* of after - before, at 95%. NAN with one trial a side */
};

static inline double change_size(struct time_change change)
{
    return change.after - change.before;
}

/* The change of each stack, by its place in the profile. It is what a flame graph shows. */
struct stack_changes {
    const struct profile *profile;
    double (*before)[THREAD_STATES], (*after)[THREAD_STATES];
};

/* A kernel function, with all that it calls. */
struct culprit {
    const char *name; /* NULL if there is none to name */
    struct time_change change;
    double by_state[THREAD_STATES]; /* the size of that */
    bool is_helpers;                /* the time is that of the engine's own threads */
    struct words callers;           /* the usual ones, from the root, less the mechanisms */

    const struct activity *activity; /* may be NULL, and then so is the next */
    const char *marker;              /* the function that shows it */

    /* With two kernels: a callee that has most of it, and that was seen in only one of them. */
    const char *newcomer;
};

/* What a level does to the work itself, where that is reason enough and time would mislead. */
enum reason {
    REASON_NONE,
    REASON_OVERLAP,   /* of the waits of the requests in flight */
    REASON_QUEUEING,  /* behind the other requests in flight */
    REASON_THREADS,   /* there are more or fewer, which are each about as quick */
    REASON_AMOUNT,    /* of operations, which makes the job longer or shorter */
    REASON_SYNC_SIZE, /* how much is written between syncs */
};

struct cause {
    const struct effect *effect;
    bool is_shown; /* the effect has a verdict of a difference, or is too little tried for one */

    /* The rest of this group is set only if it is shown, and its trials have time budgets. */
    bool has_budget, has_stacks;
    bool is_per_mib;    /* and not for each operation, since those differ in size */
    bool is_mixed;      /* the operations are of several kinds */
    double op_bytes[2]; /* at the baseline, and at the other level; likewise the next */
    unsigned threads[2];
    enum reason reason;
    double amounts[2]; /* what that is about */
    bool is_of_cpu;    /* and so only time on a CPU counts */
    struct time_change total, parts[PARTS];
    bool time_differs; /* beyond noise, and in the way that would give the effect */
    enum part lead;    /* the part that has the most of that */
    bool is_even;      /* all the time grew or shrank alike */
    struct culprit culprit;
    struct stack_changes stacks;

    bool has_counters;
    struct clues clues; /* those of most of its pairs, the most telling first */
    size_t telling;     /* how many of them bear on where the time went */
    struct differences differences;
};

struct causes {
    struct cause *list; /* those that are shown come first */
    size_t count;
};

/* What one job's threads did while they stalled, in all the trials of one variant. */
struct stall_cause {
    const char *job, *variant;
    struct properties levels;
    struct words machines;
    size_t count;
    double total_ns;

    /* Times here are shares: `after` of the stalls, and `before` of the rest of their trials. */
    bool has_rest;                /* it takes stacks=1 to know that */
    double states[THREAD_STATES]; /* of the stalls; all 0 if the threads were not seen */
    double user;                  /* the part of the first that is known to be user code */
    double unseen; /* and of the last in which the kernel saw it neither run nor wait */
    struct culprit culprit;
    struct stack_changes stacks;
    bool follows_writeback; /* the culprit takes the faults that cleaning a mapped page leads to */
};

struct stall_causes {
    struct stall_cause *list; /* the most time first */
    size_t count;
};
