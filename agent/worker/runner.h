/* One thread of a job, through its phases. */
#pragma once

#include "agent/worker/layout.h"
#include "agent/worker/loop.h"

enum phase {
    PHASE_CREATE,
    PHASE_OPEN,
    PHASE_ALLOCATE,
    PHASE_MAP,
    PHASE_RAMP,
    PHASE_RUN,
    PHASE_SYNC,
    PHASE_UNMAP,
    PHASE_VERIFY,
    PHASES,
};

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
    /* The caller fills in these, and the loop's `stop` and `gauge`; and its `watch` before a run.
     */
    const Iolab__Job *job;
    const struct thread_layout *layout;
    uint64_t seed;
    bool may_be_cut_short; /* some job of the case has exitall */
    struct loop loop;

    /* What it measured. A phase that did not happen has 0. Instants are on the monotonic clock. */
    uint64_t phases[PHASES];
    struct account measured[DIRECTIONS], unmeasured;
    uint64_t costs[COSTS];  /* of the measured operations */
    uint64_t lateness;      /* of its start */
    uint64_t began, ended;  /* the measured time ... */
    uint64_t checking_time; /* ... less this, which went on verifying */

    struct arena arena; /* never freed: the worker exits instead */
    struct buffers buffers;
    struct verifier verifier;
    uint64_t cost_marks[COSTS];
};

/* All three are called on the thread itself. After a failure, I/O may still be in flight. */
int runner_prepare(struct runner *runner, struct error *err);
int runner_run(struct runner *runner, uint64_t start_at, struct error *err);
int runner_finish(struct runner *runner, struct error *err);

/* Called once every thread has finished, so that unmapping disturbs none of them. */
int runner_release_memory(struct runner *runner, struct error *err);
