/* What a run writes to the store. */
#include "controller/commands/run.h"

#include "controller/fleet/home.h"
#include "controller/output/console.h"
#include "controller/store/claim.h"
#include "controller/store/record.h"
#include "proto/clock.h"

static int tell_if_locked_out(struct run *run, int status, const struct error *err)
{
    if (!status || err->kind != ERROR_BUSY) {
        run->locked_since = 0;
    } else if (!run->locked_since) {
        run->locked_since = monotonic_ns();
    } else if (monotonic_ns() > run->locked_since + 2 * SECOND && !run->told_of_lock) {
        console_say("waiting to store results: %s", err->text);
        run->told_of_lock = true;
    }
    return status;
}

int run_store_outcomes(void *context, const struct outcome *outcomes, size_t count,
                       struct error *err)
{
    struct run *run = context;

    return tell_if_locked_out(run, record_outcomes(run->store, run->id, outcomes, count, err), err);
}

bool run_is_stopped(void *context)
{
    const struct run *run = context;

    return run->id > 0 && claim_is_asked_to_stop(run->store, run->id);
}

static int64_t record_new(struct run *run, struct error *err)
{
    const struct dispatch *dispatch = &run->dispatch;
    struct arena arena = {0};
    const char **machines = arena_calloc(&arena, dispatch->count, sizeof *machines);
    struct run_record record = {
        .uuid = dispatch->setup.uuid,
        .command = run->call->command_line,
        .lab = home_lab(&run->keys, &arena),
        .plan = &run->plan,
        .seed = dispatch->setup.seed,
        .labels = run->labels,
        .setting = run->setting,
        .turns = run->turns,
        .machines = machines,
        .machine_count = dispatch->count,
    };
    int64_t id;

    for (size_t i = 0; i < dispatch->count; i++)
        machines[i] = run->machines.list[i].name;
    id = record_run(run->store, &record, err);
    arena_free(&arena);
    return id;
}

/* A new attempt's trials have new ids, so that no agent takes one for a repeat of an old one. */
int run_record_start(void *context, struct error *err)
{
    struct run *run = context;
    int64_t number;

    if (run->mode >= RUN_RESUME) {
        number = record_reopen(run->store, run->id, err);
        run->dispatch.setup.attempt = (uint32_t)number;
    } else {
        number = record_new(run, err);
        run->id = MAX(number, 0);
    }
    return tell_if_locked_out(run, number < 0 ? -1 : 0, err);
}

int run_judge(const struct run *run)
{
    const struct dispatch *dispatch = &run->dispatch;
    bool complete = dispatch->tally[TRIAL_OK] + dispatch->tally[TRIAL_UNSUPPORTED] ==
                    dispatch->count * dispatch->turn_count;

    for (size_t i = 0; i < dispatch->count; i++)
        complete &= dispatch->members[i].ok_count > 0;
    if (complete)
        return EXIT_DONE;
    return dispatch->interrupted || run->mode == RUN_STOP ? EXIT_INTERRUPTED : EXIT_INCOMPLETE;
}

int run_record_end(void *context, struct error *err)
{
    struct run *run = context;
    int code = run_judge(run);
    const char *status = code == EXIT_DONE          ? "complete"
                         : code == EXIT_INTERRUPTED ? "interrupted"
                                                    : "incomplete";

    return tell_if_locked_out(run, record_end(run->store, run->id, status, err), err);
}
