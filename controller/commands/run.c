#include "controller/commands/run.h"

#include <errno.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "controller/commands/findings.h"
#include "controller/fleet/forecast.h"
#include "controller/fleet/home.h"
#include "controller/output/console.h"
#include "controller/plan/params.h"
#include "controller/store/record.h"
#include "proto/units.h"

#define PATIENCE_IN_TRIALS_MS 100 /* agents must go on being answered */

/* Each trial's identity and its order come from these two. */
static int draw_lots(struct run *run, struct dispatch_setup *setup, struct error *err)
{
    uint32_t words[5];

    if (getentropy(words, sizeof words))
        return fail_code(err, errno, "cannot get random numbers");
    setup->uuid =
        arena_printf(&run->call->arena, "%08x-%04x-4%03x-%04x-%04x%08x", words[0], words[1] >> 16,
                     words[1] & 0xfff, (words[2] >> 18) | 0x8000, words[2] & 0xffff, words[3]);
    setup->seed = run->precedent ? (uint64_t)row_integer(run->precedent, "seed") : words[4];
    return invocation_number(run->call, "seed", 0, INT64_MAX, &setup->seed, err);
}

static char *own_name(struct arena *arena)
{
    const struct passwd *user = getpwuid(getuid());

    return arena_printf(arena, "%s@%s", user ? user->pw_name : "someone", home_host_name(arena));
}

static int store_outcomes(void *context, const struct outcome *outcomes, size_t count,
                          struct error *err)
{
    struct run *run = context;
    int status = record_outcomes(run->store, run->id, outcomes, count, err);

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

static int load_plan(struct run *run, struct error *err)
{
    const json_t *precedent = run->precedent;

    if (!precedent)
        return invocation_load_plan(run->call, &run->plan, err);
    if (strcmp(row_text(precedent, "tool"), "iolab") != 0)
        return fail(err, "run %lld was imported from fio; give its job file to `iolab run`",
                    (long long)row_integer(precedent, "id"));
    json_object_update_missing(run->labels, json_object_get(precedent, "labels"));
    if (params_restore_plan(&run->plan, precedent, err))
        return fail_at(err, "run %lld", (long long)row_integer(precedent, "id"));
    return 0;
}

/* All that can be wrong with the request is found here, before any agent is asked anything. */
static int set_up(struct run *run, struct dispatch_setup *setup, struct error *err)
{
    struct invocation *call = run->call;

    if (!run->precedent && !call->plan.source && !call->plan.flag_count)
        return fail(err, "name a plan, as in `iolab run disk-survey`; `iolab plan` lists the "
                         "built-in ones");
    *setup = (struct dispatch_setup){
        .plan = &run->plan,
        .machines = &run->machines,
        .keys = &run->keys,
        .controller = own_name(&call->arena),
        .destroy_data = invocation_value(call, "destroy-data") != NULL,
        .hooks = {store_outcomes, run_tell_trouble, run_show_progress, run},
    };
    if (!(run->labels = invocation_pairs(call, "label", err)) || draw_lots(run, setup, err) ||
        load_plan(run, err) || home_keys(&run->keys, err) ||
        !(setup->interrupt = wake_on_interrupt(err)) || run_find_machines(run, setup, err))
        return -1;
    if (!invocation_value(call, "dry-run") &&
        !(run->store = invocation_open_store(call, STORE_WRITE, err)))
        return -1;
    setup->turns = run->turns = rounds_shuffle(&run->plan, setup->seed);
    return 0;
}

static int begin_record(void *context, struct error *err)
{
    struct run *run = context;
    const struct dispatch *dispatch = &run->dispatch;
    struct run_machine *machines = xcalloc(dispatch->count, sizeof *machines);
    struct run_record record = {
        .uuid = dispatch->setup.uuid,
        .command = run->call->command_line,
        .plan = &run->plan,
        .seed = dispatch->setup.seed,
        .lab = home_lab(&run->keys, &run->call->arena),
        .labels = run->labels,
        .setting = run->setting,
        .turns = run->turns,
        .machines = machines,
        .machine_count = dispatch->count,
    };

    for (size_t i = 0; i < dispatch->count; i++)
        machines[i] = (struct run_machine){run->machines.list[i].name, dispatch->members[i].opened};
    run->id = record_run(run->store, &record, err);
    free(machines);
    return run->id < 0 ? -1 : 0;
}

static int judge(const struct dispatch *dispatch)
{
    size_t harmless = dispatch->tally[TRIAL_OK] + dispatch->tally[TRIAL_UNSUPPORTED];

    if (dispatch->interrupted)
        return EXIT_INTERRUPTED;
    for (size_t i = 0; i < dispatch->count; i++)
        if (!dispatch->members[i].ok_count)
            return EXIT_INCOMPLETE;
    return harmless == dispatch->count * dispatch->turn_count ? EXIT_DONE : EXIT_INCOMPLETE;
}

static int end_record(void *context, struct error *err)
{
    const struct run *run = context;
    int code = judge(&run->dispatch);

    return record_end(run->store, run->id,
                      code == EXIT_DONE          ? "complete"
                      : code == EXIT_INTERRUPTED ? "interrupted"
                                                 : "incomplete",
                      err);
}

static void announce(const struct run *run)
{
    const struct dispatch *dispatch = &run->dispatch;
    size_t trials = dispatch->count * dispatch->turn_count;
    struct forecast forecast = forecast_time_left(dispatch);

    console_say("Run %" PRId64 " of %s: %zu trial%s on %s%s%s.", run->id, run->plan.name, trials,
                plural(trials),
                dispatch->count == 1
                    ? run->machines.list[0].name
                    : arena_printf(&run->call->arena, "%zu machines", dispatch->count),
                forecast.known && forecast.time ? ", " : "",
                forecast.known && forecast.time ? forecast_spell(forecast).text : "");
}

static int print_findings(const struct run *run, struct error *err)
{
    const char *db = invocation_value(run->call, "db");
    struct text next = {0};

    if (!run->dispatch.tally[TRIAL_OK] && format_is_for_people(run->call->format)) {
        console_say("No trial of run %" PRId64 " gave a result.", run->id);
        return 0;
    }
    store_set_patience(run->store, STORE_PATIENCE_MS);
    if (findings_print(run->store, arena_printf(&run->call->arena, "[%" PRId64 "]", run->id),
                       run->call->format, err))
        return -1;
    if (db) {
        text_printf(&next, " --db ");
        text_shell_word(&next, db);
    }
    if (run->dispatch.tally[TRIAL_OK] && (run->plan.axis_count || run->machines.count > 1))
        console_say("Next: iolab compare %" PRId64 "%s", run->id, text_string(&next));
    text_free(&next);
    return 0;
}

/* From here on something may have run, so a failure is no longer bad input. */
static int run_trials(struct run *run, struct error *err)
{
    struct dispatch *dispatch = &run->dispatch;
    int status;

    store_set_patience(run->store, PATIENCE_IN_TRIALS_MS);
    status = dispatch_persist(dispatch, begin_record, err);
    if (!status) {
        announce(run);
        status = dispatch_run(dispatch, err) || dispatch_persist(dispatch, end_record, err);
    }
    console_end_progress();
    dispatch_release(dispatch);
    run_tell_untold(run);
    if (!status && !print_findings(run, err))
        return judge(dispatch);
    console_say("iolab: %s", err->text);
    return dispatch->interrupted ? EXIT_INTERRUPTED : EXIT_INCOMPLETE;
}

static int check_and_run(struct run *run, struct error *err)
{
    struct dispatch_setup setup;

    if (set_up(run, &setup, err) || dispatch_check(&run->dispatch, &setup, err))
        return -1;
    run_tell_checks(run);
    if (run->store && !run->dispatch.interrupted)
        return run_trials(run, err);
    if (!run->dispatch.interrupted)
        run_print_costs(run);
    dispatch_release(&run->dispatch);
    run_tell_untold(run);
    if (run->dispatch.interrupted)
        return EXIT_INTERRUPTED;
    return forecast_is_complete(&run->dispatch) ? EXIT_DONE : EXIT_INCOMPLETE;
}

static int perform(struct invocation *call, json_t *precedent, struct error *err)
{
    struct run run = {.call = call, .precedent = precedent, .told = json_object()};
    int code = check_and_run(&run, err);

    dispatch_free(&run.dispatch);
    local_stop(&run.local);
    store_close(run.store);
    json_decref(run.labels);
    json_decref(run.setting);
    json_decref(run.told);
    free(run.turns);
    plan_free(&run.plan);
    return code;
}

int run_again(struct invocation *call, bool resuming, struct error *err)
{
    struct store *store = invocation_open_store(call, STORE_READ, err);
    json_t *precedent = NULL;
    struct selection runs;
    int code;

    (void)resuming;
    if (store && !selection_resolve(store, call->operands.list, call->operands.count, &runs,
                                    &call->arena, err)) {
        if (runs.count == 1)
            precedent = record_recall(store, runs.ids, err);
        else
            error_set(err, ERROR_FAILED, "that is %zu runs; name one", runs.count);
    }
    store_close(store);
    code = precedent ? perform(call, precedent, err) : -1;
    json_decref(precedent);
    return code;
}

static int run_plan(struct invocation *call, struct error *err)
{
    return perform(call, NULL, err);
}

const struct command run_command = {
    .name = "run",
    .switches = "dry-run destroy-data",
    .settings = "format db seed local",
    .lists = "on label dir device",
    .takes_plan = true,
    .most_operands = 1,
    .run = run_plan,
};
