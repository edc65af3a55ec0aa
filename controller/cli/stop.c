#include "controller/cli/run.h"

#include "common/clock.h"
#include "controller/output/text/console.h"
#include "controller/store/claim.h"
#include "controller/store/runs.h"

#define PATIENCE (30 * SECOND)
#define NO_CONTROLLER 256 /* no exit code */

static int await_controller(struct store *store, long long id, struct error *err)
{
    uint64_t deadline = monotonic_ns() + PATIENCE;

    if (claim_ask_to_stop(store, id, err))
        return -1;
    while (claim_is_held(store, id) && monotonic_ns() < deadline)
        sleep_until(monotonic_ns() + 10 * MILLISECOND);
    if (!claim_is_held(store, id))
        return EXIT_DONE;
    console_say("The controller of run %lld has not stopped; see whether it is paused.", id);
    return EXIT_INCOMPLETE;
}

static int ask_controller(struct invocation *call, struct store *store, struct ids runs,
                          struct error *err)
{
    int code = NO_CONTROLLER;
    struct run run;

    if (runs.count != 1)
        return fail(err, "that is %zu runs; name one", runs.count);
    if (runs_read(store, runs.list[0], true, &run, &call->arena, err))
        return -1;
    if (claim_is_held(store, run.id)) {
        code = await_controller(store, run.id, err);
    } else if (run.status == RUN_COMPLETE || run.status == RUN_INCOMPLETE ||
               (run.placement.launched && !run.placement.on.count)) {
        console_say("Run %s has already ended.", run.number);
        code = EXIT_DONE;
    }
    /* By number from here on, since another run may become the last. */
    call->operands.count = 0;
    *ARENA_PUSH(&call->arena, call->operands.list, call->operands.count) = run.number;
    return code;
}

/* If its controller has died, this takes its place for long enough to stop the agents. */
static int stop(struct invocation *call, struct error *err)
{
    int code = invocation_with_runs(call, ask_controller, err);

    return code == NO_CONTROLLER ? run_perform(call, RUN_STOP, err) : code;
}

const struct command stop_command = {
    .name = "stop",
    .settings = "db",
    .most_operands = 1,
    .run = stop,
};
