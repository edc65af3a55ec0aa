/* A run as it is stored: its design, and what became of its trials. */
#pragma once

#include <stdint.h>

#include "controller/model/blocking.h"
#include "controller/model/properties.h"
#include "proto/iolab.pb-c.h"

enum tool {
    TOOL_IOLAB,
    TOOL_FIO,
    TOOL_CSV,
    TOOLS,
};

enum schedule {
    SCHEDULE_TOGETHER,
    SCHEDULE_INDEPENDENT,
    SCHEDULE_SERIAL,
    SCHEDULE_UNKNOWN, /* of an import */
    SCHEDULES,
};

enum run_status {
    RUN_RUNNING,
    RUN_COMPLETE,
    RUN_INCOMPLETE,
    RUN_INTERRUPTED,
    RUN_STATUSES,
};

enum trial_status {
    TRIAL_OK,
    TRIAL_UNSUPPORTED,
    TRIAL_REFUSED,
    TRIAL_FAILED,
    TRIAL_LOST, /* from here on, a resume runs it */
    TRIAL_CANCELLED,
    TRIAL_PENDING,
    TRIAL_STATUSES,
};

extern const char *const tool_names[TOOLS], *const schedule_names[SCHEDULES];
extern const char *const run_status_names[RUN_STATUSES], *const trial_status_names[TRIAL_STATUSES];

static inline bool trial_status_is_final(enum trial_status status)
{
    return status < TRIAL_LOST;
}

struct job {
    const char *name, *file_stem;
    const char *variant;       /* its levels, spelt out */
    struct properties levels;  /* those that reached it, by the names that it has for them */
    struct properties options; /* what is not a default, as a plan would write it */
    struct properties params;  /* every option that has a value. A dataset leaves them out */
};

/* Jobs that run at one time, in one variant. */
struct run_case {
    const char *key, *variant;
    uint32_t chain;           /* the place of the first case that it shares files with */
    struct properties levels; /* on every axis of its run */
    struct job *jobs;
    size_t job_count;
};

/* How a run's machines were found, for finding them again. */
struct placement {
    bool is_known;   /* it is not, of another lab's run */
    struct words on; /* machines of the lab; or none, and then agents of its own: */
    unsigned local_count;
    struct words directories, devices;
    const char *here; /* the working directory, if no --dir was given */
    bool destroy_data;
    struct words guest;    /* the flags of its own guest, if it has one, each as NAME=VALUE */
    struct words programs; /* what its own agents were granted, each as NAME=PATH */
    const char *seal;      /* without which those count for nothing: see run_programs.c */

    const char *listen;                   /* for agents that dial in, if --listen said where */
    unsigned launched;                    /* how many of its own dial in, besides the lab's */
    const char *launcher, *launcher_seal; /* the command that starts those, or NULL */
};

/* How anyone could repeat a run, but for its number of rounds. An import has none. */
struct recipe {
    struct words environment; /* each NAME=VALUE that its plan uses */
    struct words arguments;   /* of `iolab run` */
    size_t plan_bytes;        /* the start of the plan's text, which those read as "-" */
};

/* What a run was asked. Commands that judge it take their defaults from this. Any may be unset. */
struct inquiry {
    const char *question; /* the plan's description */
    struct words metrics;
    const char *margin, *by, *baseline; /* as their flags take them */
    bool is_builtin; /* those come from a built-in plan, and so are no defaults of compare's */
    bool is_gate;
    bool is_auto;    /* it adds rounds until it has its answers, or has spent its budget */
    bool has_looked; /* its length has depended on its results, so its intervals are wider */
    uint64_t budget; /* in nanoseconds, like the next two */
    uint64_t spent, allowed; /* in all, over any resumes and extensions */
    struct blocking blocking;
    struct recipe recipe;
};

/* Text that a run does not have is NULL. */
struct run {
    int64_t id;
    const char *number; /* the same, as a level */
    const char *pool;   /* the level that it has instead, among the runs of --against */
    const char *uuid, *version, *started_at, *plan, *plan_text, *command, *lab;
    const char *plan_key; /* the same for runs with the same cases */
    enum tool tool;
    enum run_status status;
    enum schedule schedule;
    unsigned rounds;
    uint64_t seed; /* only of iolab's own */
    struct properties labels;
    struct inquiry inquiry;

    /* Only to record a run, or to repeat it. */
    struct placement placement;
    struct run_case *cases;
    size_t case_count;
    struct words warnings;
};

/* The numbers of some runs, or of some trials. */
struct ids {
    int64_t *list;
    size_t count;
};

/* Puts them in order, each once; and looks among such. */
struct ids ids_sort(struct ids ids);
bool ids_have(struct ids ids, int64_t id);

/* One case in one round, which is a trial on each machine. */
struct slot {
    uint32_t case_index;
    uint32_t round; /* from 1 */
};

struct slots {
    struct slot *list;
    size_t count;
};

/* How a trial ended; or whether a case can run on a machine. */
struct ending {
    enum trial_status status;
    const char *error; /* may be NULL */
};

enum event_kind {
    EVENT_PLANNED, /* `slots` are to be run on `machines`, and `run` has more rounds */
    EVENT_FACTS,   /* a machine has `opened`, with the facts of the trials to come */
    EVENT_WARNING, /* about a machine */
    EVENT_TRIAL,   /* a machine's `slot` has its `ending`, and perhaps a `result` */
    EVENT_REST,    /* all of a machine's trials that are still pending have that `ending` */
};

/* Something that has happened in a run, and is to be stored. */
struct event {
    enum event_kind kind;
    const char *machine, *boot_id, *facts_digest, *warning;
    struct slot slot;
    struct ending ending;
    const Iolab__Result *result;
    struct words console; /* its last lines, if the machine died or did not boot */
    const Iolab__Opened *opened;
    const struct run *run;
    const struct slot *slots;
    size_t slot_count;
    struct words machines;
};

struct events {
    struct event *list;
    size_t count;
};
