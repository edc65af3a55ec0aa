/* Stores where the time of a trial's job went: its budget, its stacks, and those of its stalls. */
#include "controller/store/internal.h"

#include "proto/wire.h"

#define OPTIONAL(message, field) ((message)->has_##field ? INTEGER((message)->field) : NO_DATUM)

struct place {
    struct store *store;
    struct datum trial, job;
};

static int insert_budget(struct place at, const Iolab__JobResult *job, struct error *err)
{
    const Iolab__Budget *budget = job->budget;

    return store_execute(at.store, "insert_budget",
                         ARGS(at.trial, at.job, INTEGER(budget->user), INTEGER(budget->kernel),
                              OPTIONAL(budget, runnable), INTEGER(budget->blocked),
                              INTEGER(budget->paused), OPTIONAL(job, stack_samples),
                              OPTIONAL(job, lost_samples), OPTIONAL(budget, cpu_samples)),
                         err);
}

static int insert_stack_time(struct place at, const Iolab__JobResult *job,
                             const Iolab__StackTime *time, struct error *err)
{
    return store_execute(at.store, "insert_stack_time",
                         ARGS(at.trial, at.job, INTEGER(time->state),
                              TEXT(job->stacks[time->stack]), INTEGER(time->duration),
                              INTEGER(time->stalled)),
                         err);
}

static int insert_stall_state(struct place at, const Iolab__JobResult *job,
                              const Iolab__Stall *stall, struct error *err)
{
    struct enum_word state = wire_enum_word(&iolab__thread_state__descriptor, (int)stall->state);

    if (!stall->has_state || !*state.text)
        return 0;
    return store_execute(at.store, "insert_stall_state",
                         ARGS(at.trial, at.job, INTEGER(stall->start), TEXT(state.text),
                              stall->has_stack ? TEXT(job->stacks[stall->stack]) : NO_DATUM),
                         err);
}

int store_insert_time(struct store *store, int64_t trial_id, size_t position,
                      const Iolab__JobResult *job, struct error *err)
{
    struct place at = {store, INTEGER(trial_id), INTEGER(position)};
    int status = job->budget ? insert_budget(at, job, err) : 0;

    for (size_t i = 0; i < job->n_stacks && !status; i++)
        status = store_execute(store, "insert_stack", ARGS(TEXT(job->stacks[i])), err);
    for (size_t i = 0; i < job->n_stack_times && !status; i++)
        status = insert_stack_time(at, job, job->stack_times[i], err);
    for (size_t i = 0; i < job->n_stalls && !status; i++)
        status = insert_stall_state(at, job, job->stalls[i], err);
    return status;
}
