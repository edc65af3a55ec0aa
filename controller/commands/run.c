#include "controller/commands/run.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "controller/answers/findings.h"
#include "controller/answers/headlines.h"
#include "controller/fleet/forecast.h"
#include "controller/output/console.h"

#define PATIENCE_IN_TRIALS_MS 300 /* agents must go on being answered */
#define MOST_DIFFERENCES_TOLD 3

static void announce(const struct run *run)
{
    const struct dispatch *dispatch = &run->dispatch;
    size_t trials = dispatch->tally[TRIAL_PENDING];
    struct forecast forecast = forecast_time_left(dispatch);

    console_say("Run %" PRId64 " of %s: %zu %strial%s on %s%s%s.", run->id, run->plan.name, trials,
                run->mode == RUN_RESUME ? "more " : "", plural(trials),
                dispatch->count == 1
                    ? run->machines.list[0].name
                    : arena_printf(&run->call->arena, "%zu machines", dispatch->count),
                forecast.known && forecast.time ? ", " : "",
                forecast.known && forecast.time ? forecast_spell(forecast).text : "");
}

static void suggest(const struct run *run, const char *lead, const char *command)
{
    const char *db = invocation_value(run->call, "db");
    struct text line = {0};

    text_printf(&line, "%-5s iolab %s %" PRId64, lead, command, run->id);
    if (!strcmp(command, "report"))
        text_printf(&line, " -o run-%" PRId64 ".html", run->id);
    if (db) {
        text_printf(&line, " --db ");
        text_shell_word(&line, db);
    }
    console_say("%s", line.data);
    text_free(&line);
}

/* *compared says whether there was anything to compare. */
static int print_headlines(const struct run *run, const struct selection *runs, bool *compared,
                           struct error *err)
{
    struct judgement judgement = {0};
    json_t *said = NULL;

    if (!question_read_metrics(&judgement.question, run->call, err)) {
        judgement.question.unasked = true;
        if (!judgement_make(&judgement, run->call, run->store, runs, err))
            said = headlines_make(&judgement, run->store, runs->ids, MOST_DIFFERENCES_TOLD, err);
    }
    if (json_array_size(said))
        table_say(run->call->format, "\nFindings:");
    for (size_t i = 0; i < json_array_size(said); i++)
        table_say_item(run->call->format, json_string_value(json_array_get(said, i)));
    table_say(run->call->format, "%s", "");
    *compared = judgement.verdicts.count > 0;
    judgement_free(&judgement);
    json_decref(said);
    return said ? 0 : -1;
}

static int print_findings(const struct run *run, struct error *err)
{
    struct selection runs = {arena_printf(&run->call->arena, "[%" PRId64 "]", run->id), 1};
    bool for_people = format_is_for_people(run->call->format);
    bool compared = run->plan.axis_count || run->machines.count > 1;
    const size_t *tally = run->dispatch.tally;

    store_set_patience(run->store, STORE_PATIENCE_MS);
    if (!tally[TRIAL_OK] && for_people)
        console_say("No trial of run %" PRId64 " gave a result.", run->id);
    else if (findings_print(run->store, runs.ids, run->call->format, run->mode == RUN_NEW, err) ||
             (for_people && print_headlines(run, &runs, &compared, err)))
        return -1;
    if (tally[TRIAL_LOST] || (tally[TRIAL_CANCELLED] && run->dispatch.interrupted)) {
        suggest(run, "Next:", "resume");
    } else if (tally[TRIAL_OK]) {
        if (compared)
            suggest(run, "Next:", "compare");
        suggest(run, compared ? "Or:" : "Next:", "report");
    }
    return 0;
}

/* From here on something may have run, so a failure is no longer bad input. */
static int run_trials(struct run *run, struct error *err)
{
    struct dispatch *dispatch = &run->dispatch;
    int status;

    store_set_patience(run->store, PATIENCE_IN_TRIALS_MS);
    status = dispatch_persist(dispatch, run_record_start, err);
    if (!status && run->mode != RUN_STOP)
        announce(run);
    if (!status)
        status = dispatch_run(dispatch, err) || dispatch_persist(dispatch, run_record_end, err);
    console_erase();
    dispatch_release(dispatch);
    run_tell_untold(run);
    if (status || (run->mode != RUN_STOP && print_findings(run, err))) {
        console_say("iolab: %s", err->text);
        if (status && run->id)
            suggest(run, "Next:", "resume");
        return dispatch->interrupted ? EXIT_INTERRUPTED : EXIT_INCOMPLETE;
    }
    if (dispatch->interrupted)
        return EXIT_INTERRUPTED;
    if (run->mode != RUN_STOP)
        return run_judge(run);
    for (size_t i = 0; i < dispatch->count; i++)
        status |= dispatch->members[i].loss != NULL;
    return status ? EXIT_INCOMPLETE : EXIT_DONE;
}

static int check_and_run(struct run *run, struct error *err)
{
    if (run_set_up(run, err))
        return -1;
    dispatch_check(&run->dispatch);
    run_tell_checks(run);
    if (run->store && (run->id || !run->dispatch.interrupted))
        return run_trials(run, err);
    if (!run->dispatch.interrupted)
        run_print_costs(run);
    dispatch_release(&run->dispatch);
    run_tell_untold(run);
    if (run->dispatch.interrupted)
        return EXIT_INTERRUPTED;
    return forecast_is_complete(&run->dispatch) ? EXIT_DONE : EXIT_INCOMPLETE;
}

/* Until an agent has been asked something, there is nothing to stop in good order. */
static void leave_at_once(int number)
{
    (void)number;
    _exit(EXIT_INTERRUPTED);
}

int run_perform(struct invocation *call, enum run_mode mode, struct error *err)
{
    struct run run = {.call = call, .mode = mode, .told = json_object()};
    int code;

    signal(SIGINT, leave_at_once);
    code = check_and_run(&run, err);
    dispatch_free(&run.dispatch);
    local_stop(&run.local);
    store_close(run.store);
    json_decref(run.precedent);
    json_decref(run.labels);
    json_decref(run.setting);
    json_decref(run.told);
    free(run.turns);
    plan_free(&run.plan);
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
