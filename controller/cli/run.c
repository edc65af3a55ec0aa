#include "controller/cli/run.h"

#include <signal.h>
#include <unistd.h>

#include "controller/cli/guest_flags.h"
#include "controller/cli/run_programs.h"
#include "controller/output/text/advice.h"
#include "controller/output/text/boots.h"
#include "controller/run/forecast.h"

static void tell_checks(struct running *own, size_t machine)
{
    const struct participant *participant = &own->dispatch.participants[machine];

    if (!participant->opened)
        return;
    run_check_programs(own, own->machines.list[machine].name, participant->opened);
    notices_checks(&own->notices, own->machines.list[machine].name, participant->warnings,
                   &own->run, own->dispatch.scheduler.lanes[machine].checks);
}

static void on_trouble(void *own, const char *machine, const char *text)
{
    notices_trouble(&((struct running *)own)->notices, machine, text);
}

static void on_joined(void *context, size_t machine, const char *loss)
{
    struct running *own = context;

    notices_rejoined(&own->notices, own->machines.list[machine].name, loss);
    tell_checks(own, machine);
}

static void on_booted(void *own, size_t machine)
{
    tell_checks(own, machine);
}

static void on_crashed(void *context, size_t machine, struct boot_level level, const char *why,
                       struct words console)
{
    struct running *own = context;

    boots_say_crash(&own->notices, own->machines.list[machine].name, level, why, console);
}

static void on_locked_out(void *own, const char *why)
{
    notices_locked_out(&((struct running *)own)->notices, why);
}

/* From here on something may have run, so a failure is no longer bad input. */
static int run_trials(struct running *own, struct error *err)
{
    struct dispatch *dispatch = &own->dispatch;
    int status = dispatch_begin(dispatch, err);
    int code = EXIT_DONE;

    if (!status && own->mode != RUN_STOP)
        notices_start(&own->run, own->mode == RUN_RESUME, dispatch->scheduler.tally[TRIAL_PENDING],
                      dispatch->names, forecast_time_left(dispatch));
    if (!status)
        status = dispatch_run(dispatch, err);
    console_erase();
    dispatch_release(dispatch);
    notices_finish(&own->notices);
    if (status || (own->mode != RUN_STOP && (code = run_conclude(own, err)) < 0)) {
        console_say("iolab: %s", err->text);
        if (status && own->run.id)
            console_say("Next: %s", advice_command("resume", &own->run, "", &own->call->arena));
        code = EXIT_INCOMPLETE;
    }
    FOR_EACH (member, dispatch->members)
        code = member->is_left_changed || (own->mode == RUN_STOP && member->loss) ? EXIT_INCOMPLETE
                                                                                  : code;
    return dispatch->interrupted ? EXIT_INTERRUPTED : code;
}

static int check_and_run(struct running *own, struct error *err)
{
    struct dispatch *dispatch = &own->dispatch;
    struct cost *costs;

    if (run_set_up(own,
                   (struct dispatch_hooks){on_trouble, on_joined, on_locked_out, run_show_progress,
                                           run_look, console_screen(&(struct screen){0}), own,
                                           on_booted, on_crashed},
                   err))
        return own->failure_code ? own->failure_code : -1;
    dispatch_check(dispatch);
    costs = arena_calloc(&own->call->arena, own->machines.count, sizeof *costs);
    for (size_t i = 0; i < own->machines.count; i++)
        tell_checks(own, i);
    if (own->store && (own->run.id || !dispatch->interrupted))
        return run_trials(own, err);
    for (size_t i = 0; i < own->machines.count; i++)
        costs[i] = forecast_cost(dispatch, i);
    own->run.rounds = own->plan.rounds;
    for (size_t i = 0; i < own->machines.count && !dispatch->interrupted; i++)
        if (dispatch->participants[i].opened)
            notices_changes(own->machines.list[i].name, dispatch->participants[i].opened);
    if (!dispatch->interrupted)
        notices_print_costs(own->call->format, &own->run, costs, own->machines.count,
                            forecast_time_left(dispatch));
    dispatch_release(dispatch);
    notices_finish(&own->notices);
    if (dispatch->interrupted)
        return EXIT_INTERRUPTED;
    return forecast_is_complete(dispatch) ? EXIT_DONE : EXIT_INCOMPLETE;
}

/* Until an agent has been asked something, there is nothing to stop in good order. */
static void leave_at_once(int number)
{
    (void)number;
    _exit(EXIT_INTERRUPTED);
}

int run_perform(struct invocation *call, enum run_mode mode, struct error *err)
{
    struct running own = {.call = call, .mode = mode};
    int code;

    signal(SIGINT, leave_at_once);
    call->asks_for_effects = true;
    code = check_and_run(&own, err);
    study_end(&own.look);
    run_end_launch(&own);
    dispatch_free(&own.dispatch);
    listener_close(&own.listener);
    launch_stop(&own.launch);
    local_stop(&own.local);
    guest_close(own.guest);
    store_close(own.store);
    arena_free(&own.notices.arena);
    plan_free(&own.plan);
    return code;
}

static int run_plan(struct invocation *call, struct error *err)
{
    return run_perform(call, RUN_NEW, err);
}

const struct command run_command = {
    .name = "run",
    .switches = "dry-run destroy-data wait gate guest",
    .settings =
        "format db seed local lease margin boot-timeout launch count listen " GUEST_SETTINGS,
    .lists = "on label dir device metric " GRANT_FLAGS " " GUEST_LISTS,
    .takes_plan = true,
    .most_operands = 1,
    .run = run_plan,
};
