/* One thread of a job, through its phases. */
#pragma once

#include "agent/worker/files/layout.h"
#include "agent/worker/load/time_use.h"
#include "proto/phase.h"

/* What a thread has cost its machine. */
enum cost {
    COST_CPU_NS,
    COST_MINOR_FAULTS,
    COST_MAJOR_FAULTS,
    COST_VOLUNTARY_SWITCHES,
    COST_INVOLUNTARY_SWITCHES,
    COSTS,
};

struct runner {
    /* The caller sets these, the loop's `stop` and `gauge`, and before running, its `clock`. */
    const Iolab__Job *job;
    const struct thread_layout *layout;
    uint64_t seed;
    struct data_seed data_seed;
    bool may_be_cut_short; /* some job of the case has exitall */
    struct loop loop;

    /* What it measured. A phase that did not happen has 0. Instants are on the monotonic clock. */
    uint64_t phases[PHASES];
    struct op_stats measured[DIRECTIONS], unmeasured;
    uint64_t costs[COSTS];    /* of the measured operations */
    struct time_use time_use; /* likewise */
    uint64_t lateness;        /* of its start */
    uint64_t began, ended;    /* the measured time ... */
    uint64_t checking_time;   /* ... less this, which went on verifying */
    unsigned checks;          /* the times that it has begun to */
    unsigned depth_found;     /* the deepest that met latency_target; 0 if none did */

    struct arena arena; /* never freed: the worker exits instead */
    struct buffers buffers;
    struct verifier verifier;
    uint64_t cost_marks[COSTS];
    uint64_t ramp_began;    /* see runner_begin_ramp */
    struct fio_thread *fio; /* with like_fio */
    bool has_own_descriptors;
};

/* All three are called on the thread itself. After a failure, I/O may still be in flight. */
int runner_prepare(struct runner *runner, struct error *err);
int runner_run(struct runner *runner, uint64_t start_at, struct error *err);
int runner_finish(struct runner *runner, struct error *err);

/* Called once every thread has finished, so that unmapping disturbs none of them. */
int runner_release_memory(struct runner *runner, struct error *err);

/* The rest are for passes.c, and for agent/worker/fio, which replaces it for like_fio. */

/* Measuring starts now. */
void runner_begin(struct runner *runner);

/*
 * Starts a ramp whose operations are recorded, but hidden from the monitor. Afterwards,
 * runner_begin discards them, or runner_measure_ramp makes them the measurement.
 */
void runner_begin_ramp(struct runner *runner);
void runner_measure_ramp(struct runner *runner);

/* Adds the time since `began` to a phase. */
void runner_end_phase(struct runner *runner, enum phase phase, uint64_t began);

/* Tells the monitor that the thread is busy with other work, so that this is not a stall. */
void runner_set_paused(const struct runner *runner, bool paused);

/* Calls a function that reads what was written: its reads are verified, and not measured. */
int runner_check(struct runner *runner, int (*read_back)(struct runner *, struct error *),
                 struct error *err);

/* Drops all its files from the page cache, mapped pages too. */
int runner_drop_cache(const struct runner *runner, struct error *err);

/* Opens and advises a file anew. Nothing may be in flight on it. */
int runner_reopen(const struct runner *runner, size_t index, struct error *err);
