/* A plan with its sweeps multiplied out: the cases that a run consists of. */
#pragma once

#include "common/clock.h"
#include "controller/model/run.h"
#include "controller/plan/options.h"

#define MAX_ROUNDS 100000
#define DEFAULT_BUDGET (600 * SECOND)
#define MAX_TRIALS 1000000 /* of a run, over all its machines */

/* A swept option. */
struct axis {
    const char *name;    /* "bs", or "job.bs" if several jobs sweep it */
    const char **levels; /* in the plan's order */
    size_t level_count;
};

struct plan_job {
    const char *name; /* unique in the plan */
    const char *file_stem;
    const struct option_set *options;      /* its plan's */
    const struct value *values[MAX_SLOTS]; /* by slot; NULL at the default */
    const char **axis_names; /* its name for each axis; NULL where that does not affect it */
    const char *variant;
    bool names_program; /* its program was typed on the command line, and not read from a plan */
};

enum case_role {
    CASE_MEASURED,
    CASE_SETUP, /* it is in no round, and is run before a machine's first trial */
    CASE_IDLE,  /* it is never run: its jobs are off, or it is the same setup as an earlier case */
};

struct plan_case {
    const char *variant; /* of the axes that affect it */
    size_t *levels;      /* its level on each axis */
    char key[17];
    struct plan_job *jobs;
    size_t job_count;
    uint32_t chain; /* cases with one number share files, and run in their order */
    bool follows, leads;
    enum case_role role;
    bool after_setup;
    bool undoes_setup; /* it trims or removes files, so the setups run again after its chain */
};

struct plan {
    struct arena arena;
    const char *name, *text;
    struct option_set *options;
    unsigned rounds;       /* with repeat=auto, the fewest that can answer a question */
    unsigned block_rounds; /* 0 leaves it to the run */
    size_t source_length;  /* how much of the text is from a file or standard input */
    bool has_setup;
    bool has_repeat;        /* the plan says how many */
    struct inquiry inquiry; /* as far as the plan sets it */
    enum schedule schedule;
    struct axis **axes; /* sorted by name */
    size_t axis_count;
    struct plan_case *cases; /* by variant, then by group */
    size_t case_count;
    const char **faults; /* if loading fails: the messages that come before its error */
    size_t fault_count;
    const char **notes; /* for the user */
    size_t note_count;
    const char **warnings; /* of what its numbers will mean; they are stored with a run */
    size_t warning_count;
};

struct plan_flag {
    const char *name;
    const char *value; /* NULL if it is bare */
    bool varies;       /* --vary: the value is a list of levels */
};

struct plan_request {
    const char *source; /* a path, "-", a built-in name; or NULL if the flags are the plan */
    struct plan_flag *flags;
    size_t flag_count;
    const char **sections; /* the only ones to keep, if there are any */
    size_t section_count;
    struct words program; /* what follows `--`: a program, and its arguments */
    bool wants_stacks;    /* stacks=auto is the default, as it is in a guest */
    bool pasted_from_fio; /* like_fio is on, unless the plan or a flag says otherwise */
};

/* Whether it succeeds or not, free the plan afterwards. */
int plan_load(struct plan *plan, const struct plan_request *request, struct error *err);
void plan_free(struct plan *plan);

/* The value that a job gives an option, which may be a member of a family; or NULL. */
const struct value *plan_job_value(const struct plan_job *job, const char *option);

/* With numjobs=0. It keeps its place in its case, and agents are not told of it. */
bool plan_job_is_off(const struct plan_job *job);

/* The message for a machine; with NULL, for this one, which cannot fail. */
Iolab__Job *plan_job_message(const struct plan_job *job, const struct machine_sizes *machine,
                             struct arena *arena, struct error *err);
Iolab__Case *plan_case_message(const struct plan_case *which, const struct machine_sizes *machine,
                               struct arena *arena, struct error *err);

/*
 * For an agent on this machine: a job that names no place gets the directory `here`, and the
 * directories of the others become real paths from there, as they would for fio.
 */
void plan_anchor_directories(Iolab__Case *message, const char *here, struct arena *arena);
