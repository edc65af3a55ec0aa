/* What runs found, apart from comparing: their figures, stalls, troubles and warnings. */
#pragma once

#include "controller/model/cause.h"
#include "controller/model/history.h"

/* Some machines or jobs, as a sentence names them. */
struct mention {
    const char *first, *last; /* in the alphabet */
    size_t count;
};

/* One job and operation, on one machine under one set of facts; or on all that ran together. */
struct figures {
    struct batches batches;
    size_t trials;
    size_t machines;          /* of a fleet's total; otherwise 0 */
    struct differences under; /* what sets its facts apart from the machine's others in the run */
    enum phase notable;       /* one outside the measured time that matters; or PHASES */
    double spread;            /* of the IOPS, or a program's durations, over their mean */
    double lat_max_ns;        /* of any trial */

    /* Typical of the trials, as a comparison's values are. NAN is none. */
    double bytes_per_s, iops, lat_p50_ns, lat_p99_ns, cpu_ns_per_op, phases[PHASES];
    const struct metric *extra; /* what is asked about, if it is none of those; otherwise NULL */
    double extra_value;
    double duration_ns; /* only of a program */
    struct {
        struct captured {
            const struct metric *metric;
            double value;
        } * list;
        size_t count;
    } captures;
};

struct figures_list {
    struct figures *list;
    size_t count;
};

/* A sweep of load, such as depth or rate, and where more of it stops giving more. */
struct knee {
    const char *option, *axis; /* which is the option, or JOB.OPTION */
    struct {
        struct load_point {
            const char *level;
            double load;
            const struct figures *figures;
        } * list; /* from the least load */
        size_t count;
    } points;
    size_t at;     /* the first that is as good as the best. If it is the last, there is no knee */
    bool is_clear; /* the noise is small enough to tell */
};

struct knees {
    struct knee *list;
    size_t count;
};

struct stall {
    int64_t run_id, trial_id, start_ns, duration_ns;
    int64_t period_ns; /* at which its job's stalls recur; 0 if they do not */
    unsigned round, job_position;
    const char *machine, *cause;
    const char *state, *stack; /* of its thread, as in the view; either may be NULL */
    struct job job;
};

struct stalls {
    struct stall *list; /* by trial, then by job, then by start */
    size_t count;
    double total_ns; /* time in which several jobs of a trial stalled counts once */
};

/* The trials of a run that ended alike, with no result. */
struct trouble {
    int64_t run_id, first_trial;
    struct ending ending;
    size_t trials;
    struct mention machines;
    const char *variant; /* NULL if they have several */
};

struct summary {
    struct figures_list results, totals;
    struct knees knees;
    struct dataset *fleet; /* which the totals are of */
    bool phases_matter;    /* some result has a notable one */
    bool could_stall;      /* its jobs are not all programs, in which no stall can be seen */
    struct stalls stalls;
    struct {
        struct trouble *list;
        size_t count;
    } troubles;
    size_t tally[TRIAL_STATUSES], trials;
};

/* A run, as a list of them has it. */
struct run_listing {
    struct run run;
    size_t machines, trials, ok, failed;
};

/* Machines that are alike. Text that is not known is NULL. */
struct machine_kind {
    const char *arch, *system, *cpu, *filesystems;
    struct mention machines;
};

/* Where results came from. */
struct provenance {
    struct {
        struct run_listing *list;
        size_t count;
    } runs;
    struct {
        struct machine_kind *list;
        size_t count;
    } kinds;
};

/* Intervals that follow one another: the bytes that a job moved, or a counter's samples. */
struct series {
    const char *name;                  /* of the job, or the counter */
    const struct operation *operation; /* NULL for a counter */
    bool is_level;                     /* and so has no rate */
    struct interval {
        int64_t start_ns, duration_ns;
        double value;
    } * list;
    size_t count;
};

/* One trial over time. */
struct timeline {
    int64_t trial_id, run_id;
    const char *machine, *variant;
    unsigned round;
    enum trial_status status;
    struct {
        struct series *list;
        size_t count;
    } series;
    struct stalls stalls; /* with only their times, jobs' names, causes, states and stacks */
};

struct timelines {
    struct timeline *list;
    size_t count;
};

enum warning_kind {
    WARNING_EMULATED,     /* its `machines` are */
    WARNING_ALSO_DIFFER,  /* the sides of `pair` have these `differences` */
    WARNING_POOLED,       /* a `side` of it has several values of the one difference's fact */
    WARNING_NOT_IN_TURNS, /* the runs of one of its sides came before those of the other */
    WARNING_SHARED_HOST,
    WARNING_IDLE_DRIFT,
    WARNING_FLEETS,       /* the totals are of several, which are its `machines` */
    WARNING_SHORT_ROUNDS, /* `trials` rounds are left out of them */
    WARNING_STORED,       /* it has `text` */
    WARNING_CHANGED,      /* a machine did, during a run */

    /* Doubts: `doubted` of the `trials` of some jobs cannot be what they seem. */
    WARNING_NO_DEVICE,
    WARNING_CPU_BOUND,
    WARNING_CPU_SHORTAGE,
    WARNING_STEAL,
    WARNING_BEHIND,
    WARNING_CACHED_READS,
    WARNING_CACHED_WRITES,
    WARNING_KINDS,
};

/* What is true of every job that raises a doubt, and so what can be done about it. */
struct leeway {
    bool has_threads, has_spare_cpus, could_be_direct, is_in_memory;
};

/* A reason not to take results at face value. */
struct warning {
    enum warning_kind kind;
    struct mention machines, jobs;
    const char *text;
    int64_t run_id;
    const struct pair *pair;
    const struct side *side;
    struct differences differences;
    size_t doubted, trials;
    struct leeway leeway;
};

struct warnings {
    struct warning *list;
    size_t count;
};
