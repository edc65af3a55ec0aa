/* A plan as it is written: jobs and their settings, with sweeps not yet multiplied out. */
#pragma once

#include "controller/plan/options.h"

#define MAX_JOBS_PER_PLAN 1024
#define MAX_LEVELS 1024

struct level {
    const char *text;   /* canonical, for the option as it was written */
    struct value value; /* for the option that it sets */
};

struct setting {
    const struct option *option; /* as it was written */
    const char *place;           /* "plan.fio:7", or "--bs" */
    struct level *levels;
    size_t level_count;
    bool swept;
    size_t section; /* later ones have higher numbers */
    bool global;    /* it was not written in a job's own section */
    bool overrides; /* it came from a flag that outranks the plan */
    bool names_job; /* as JOB.OPTION */

    /* Set while expanding: its axis, whether any job had it, and whether it had any effect. */
    struct axis *axis;
    bool met, obeyed;
    const char *needs; /* in order to have one */
};

struct draft_job {
    const char *section_name, *place;
    struct setting *settings[MAX_SLOTS]; /* by slot */
};

struct draft {
    struct arena *arena;
    struct option_set *options;
    struct draft_job **jobs;
    size_t job_count;
    const char **notes;
    size_t note_count;
    const char **faults; /* a message for each setting that cannot be obeyed */
    size_t fault_count;
    const char *description;
    bool is_builtin;
    const char *source_text; /* once it has been read, since a pipe cannot be again */
    struct text ignored;     /* fio's options that were ignored */

    struct draft_job globals, *current;
    size_t section, level_bytes;
    bool overriding;
    bool is_decimal;        /* the plan has kb_base=1000 */
    struct draft_job *only; /* while overriding: the one job to be set, if not all */
};

/* Begins a job, or more of [global]. */
int draft_section(struct draft *draft, const char *name, const char *place, struct error *err);

/* From now on, each setting replaces that option in every job. */
void draft_begin_overrides(struct draft *draft);

/*
 * `value` is NULL for a bare name. It may hold ${ENV} and a sweep. A bad setting is left out and
 * added to the faults, so that all can be named at once: this fails only if reading must end.
 */
int draft_set(struct draft *draft, const char *name, const char *value, const char *place,
              struct error *err);

/* Adds the message in `err` to the faults. It fails once there are too many. */
int draft_add_fault(struct draft *draft, struct error *err);

bool draft_job_is_setup(const struct draft_job *job);

/* A setup runs once, so most sweeps pass it by. */
bool setting_sweeps_job(const struct setting *setting, const struct draft_job *job);

/* A note that is already there is not added again. */
void draft_note(struct draft *draft, const char *note);
