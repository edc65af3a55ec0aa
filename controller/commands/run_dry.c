/* --dry-run: what each machine says that the run would cost it. */
#include "controller/commands/run.h"

#include "controller/fleet/forecast.h"

static const struct column columns[] = {
    {.key = "machine", .title = "machine"},
    {.key = "trials", .title = "trials"},
    {.key = "runnable", .title = "can run"},
    {.key = "duration_ns", .title = "timed", .unit = UNIT_NS},
    {.key = "create_bytes", .title = "files written", .unit = UNIT_BYTES},
    {.key = "read_bytes", .title = "reads", .unit = UNIT_BYTES},
    {.key = "write_bytes", .title = "writes", .unit = UNIT_BYTES},
    {.key = "space_bytes", .title = "space", .unit = UNIT_BYTES},
    {.key = "free_bytes", .title = "free", .unit = UNIT_BYTES},
    {0},
};

/* An amount that is not known is null, and not 0. */
static json_t *amount(double value, bool known)
{
    return known || value > 0 ? json_integer((json_int_t)MIN(value, 0x1p62)) : json_null();
}

static json_t *describe(const struct dispatch *dispatch, const struct member *member,
                        const struct cost *cost)
{
    bool checked = member->opened != NULL;

    return json_pack("{ss sI sI so sb so so so sb so so}", "machine", member->link->machine->name,
                     "trials", (json_int_t)dispatch->turn_count, "runnable",
                     (json_int_t)cost->trials, "duration_ns",
                     amount(cost->time, checked && !cost->has_untimed), "has_untimed_jobs",
                     cost->has_untimed, "create_bytes", amount(cost->create_bytes, checked),
                     "read_bytes", amount(cost->read_bytes, checked && !cost->has_time_based),
                     "write_bytes", amount(cost->write_bytes, checked && !cost->has_time_based),
                     "has_time_based_jobs", cost->has_time_based, "space_bytes",
                     amount(cost->space, checked), "free_bytes", amount(cost->free_space, false));
}

void run_print_costs(const struct run *run)
{
    const struct dispatch *dispatch = &run->dispatch;
    struct forecast forecast = forecast_time_left(dispatch);
    enum format format = run->call->format;
    struct table table = {.format = format, .columns = columns};
    bool time_based = false, untimed = false, may_stop_short = false;

    for (size_t i = 0; i < dispatch->count; i++) {
        struct cost cost = forecast_cost(dispatch, &dispatch->members[i]);

        table_add_new(&table, describe(dispatch, &dispatch->members[i], &cost));
        time_based |= cost.has_time_based;
        may_stop_short |= cost.time > 0 && cost.read_bytes + cost.write_bytes > 0;
        untimed |= cost.has_untimed;
    }
    table_end(&table);
    table_say(format, "\n%s: %zu case%s, %u round%s. Nothing was run or written.", run->plan.name,
              run->plan.case_count, plural(run->plan.case_count), run->plan.rounds,
              plural(run->plan.rounds));
    if (untimed)
        table_say(format, "Jobs with no runtime take as long as their bytes do.");
    else if (forecast.time)
        table_say(format, "It would take %s, besides writing and syncing its files.",
                  forecast_spell(forecast).text);
    if (may_stop_short)
        table_say(format, "A job that reaches its runtime first reads and writes less.");
    if (time_based)
        table_say(format, "Jobs that are time_based also move as many bytes as they can.");
}
