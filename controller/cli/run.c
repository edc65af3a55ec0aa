#include "controller/cli/run.h"

#include <signal.h>
#include <unistd.h>

#include "controller/analysis/summary.h"
#include "controller/analysis/warnings.h"
#include "controller/cli/show.h"
#include "controller/output/text/headlines.h"
#include "controller/output/text/warnings.h"
#include "controller/run/forecast.h"
#include "controller/store/runs.h"

static void tell_checks(struct running *own, size_t machine)
{
    const struct participant *participant = &own->dispatch.participants[machine];

    if (participant->opened)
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

static void on_locked_out(void *own, const char *why)
{
    notices_locked_out(&((struct running *)own)->notices, why);
}

/* A new run has already given the warnings that are stored with it. */
static int print_findings(struct study *study, bool is_new, struct error *err)
{
    const struct format *format = study->question.call->format;
    struct dataset *dataset = &study->question.dataset;
    struct warnings warnings = {0};
    struct summary summary = {0};

    study->is_unasked = true;
    summary_request(dataset);
    if (study_compare(study, err) || show_results(study, &summary, err) ||
        (!is_new && runs_warnings(study->store, study->runs, &warnings, &dataset->arena, err)))
        return -1;
    warnings_of_results(&warnings, dataset, &dataset->arena);
    warnings_print(format, warnings);
    headlines_print(format, &study->comparison, &summary);
    return 0;
}

static int conclude(struct running *own, struct error *err)
{
    const size_t *tally = own->dispatch.scheduler.tally;
    const char *db = invocation_value(own->call, "db");
    struct study study;
    int status = study_begin(&study, own->call, own->store, (struct ids){&own->run.id, 1}, err);

    if (!tally[TRIAL_OK] && own->call->format->for_people)
        console_say("No trial of run %lld gave a result.", (long long)own->run.id);
    else if (!status)
        status = print_findings(&study, own->mode == RUN_NEW, err);
    if (!status && (tally[TRIAL_LOST] || (tally[TRIAL_CANCELLED] && own->dispatch.interrupted))) {
        notices_suggest("Next:", "resume", &own->run, db);
    } else if (!status && tally[TRIAL_OK]) {
        if (study.comparison.count)
            notices_suggest("Next:", "compare", &own->run, db);
        notices_suggest(study.comparison.count ? "Or:" : "Next:", "report", &own->run, db);
    }
    study_end(&study);
    return status;
}

/* From here on something may have run, so a failure is no longer bad input. */
static int run_trials(struct running *own, struct error *err)
{
    struct dispatch *dispatch = &own->dispatch;
    int status = dispatch_begin(dispatch, err);
    bool is_whole = true;

    if (!status && own->mode != RUN_STOP)
        notices_start(&own->run, own->mode == RUN_RESUME, dispatch->scheduler.tally[TRIAL_PENDING],
                      dispatch->names, forecast_time_left(dispatch));
    if (!status)
        status = dispatch_run(dispatch, err);
    console_erase();
    dispatch_release(dispatch);
    notices_finish(&own->notices);
    if (status || (own->mode != RUN_STOP && conclude(own, err))) {
        console_say("iolab: %s", err->text);
        if (status && own->run.id)
            notices_suggest("Next:", "resume", &own->run, invocation_value(own->call, "db"));
        is_whole = false;
    }
    if (own->mode != RUN_STOP)
        is_whole &= own->run.status == RUN_COMPLETE;
    else
        FOR_EACH (member, dispatch->members)
            is_whole &= !member->loss;
    return dispatch->interrupted ? EXIT_INTERRUPTED : is_whole ? EXIT_DONE : EXIT_INCOMPLETE;
}

static int check_and_run(struct running *own, struct error *err)
{
    struct dispatch *dispatch = &own->dispatch;
    struct cost *costs;

    if (run_set_up(
            own,
            (struct dispatch_hooks){on_trouble, on_joined, on_locked_out, run_show_progress, own},
            err))
        return -1;
    dispatch_check(dispatch);
    costs = arena_calloc(&own->call->arena, own->machines.count, sizeof *costs);
    for (size_t i = 0; i < own->machines.count; i++)
        tell_checks(own, i);
    if (own->store && (own->run.id || !dispatch->interrupted))
        return run_trials(own, err);
    for (size_t i = 0; i < own->machines.count; i++)
        costs[i] = forecast_cost(dispatch, i);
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
    code = check_and_run(&own, err);
    dispatch_free(&own.dispatch);
    local_stop(&own.local);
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
    .switches = "dry-run destroy-data wait",
    .settings = "format db seed local lease",
    .lists = "on label dir device",
    .takes_plan = true,
    .most_operands = 1,
    .run = run_plan,
};
