#include "controller/output/text/notices.h"

#include <math.h>
#include <string.h>

#include "common/clock.h"
#include "common/units.h"
#include "controller/output/text/advice.h"
#include "controller/output/text/console.h"
#include "controller/output/text/sentences.h"

#define MOST_MACHINES_NAMED 8 /* for one trouble */
#define MOST_TOLD_OF_CHECKS 6 /* for one machine */

struct known_trouble {
    const char *text;
    struct map machines; /* for each, whether it has been told since it last came back */
};

static void tell(struct notices *notices, const char *machine, const char *text)
{
    console_say("%s: %s", machine, text);
    *ARENA_PUSH(&notices->arena, notices->said.list, notices->said.count) =
        arena_printf(&notices->arena, "%s: %s", machine, text);
}

static bool *is_told(struct notices *notices, const char *machine, const char *text,
                     size_t *machines)
{
    struct known_trouble *trouble =
        MAP_ITEM(&notices->troubles, struct known_trouble, TUPLE(text), &notices->arena);
    bool *told = MAP_ITEM(&trouble->machines, bool, TUPLE(machine), &notices->arena);

    trouble->text = trouble->text ? trouble->text : arena_strdup(&notices->arena, text);
    *machines = trouble->machines.count;
    return told;
}

void notices_trouble(struct notices *notices, const char *machine, const char *text)
{
    size_t machines;
    bool *told = is_told(notices, machine, text, &machines);

    if (!*told && machines <= MOST_MACHINES_NAMED)
        tell(notices, machine, text);
    *told = true;
}

void notices_finish(const struct notices *notices)
{
    for (size_t i = 0; i < notices->troubles.count; i++) {
        const struct known_trouble *trouble = notices->troubles.items[i];

        if (trouble->machines.count > MOST_MACHINES_NAMED)
            console_say("%zu more machines: %s", trouble->machines.count - MOST_MACHINES_NAMED,
                        trouble->text);
    }
}

void notices_checks(struct notices *notices, const char *machine, struct words warnings,
                    const struct run *run, const struct ending *checks)
{
    struct alike {
        size_t first, count;
    } * cases;
    struct arena arena = {0};
    struct map troubles = {0};

    FOR_EACH (warning, warnings)
        notices_trouble(notices, machine, arena_printf(&arena, "note: %s", *warning));
    for (size_t i = 0; i < run->case_count; i++) {
        if (checks[i].status != TRIAL_OK) {
            cases = MAP_ITEM(&troubles, struct alike,
                             TUPLE(trial_status_names[checks[i].status], checks[i].error), &arena);
            cases->first = cases->count++ ? cases->first : i;
        }
    }
    for (size_t i = 0; i < MIN(troubles.count, MOST_TOLD_OF_CHECKS); i++) {
        const char *variant = run->cases[(cases = troubles.items[i])->first].variant, *which = "";
        struct ending check = checks[cases->first];

        if (cases->count == 1 && *variant)
            which = arena_printf(&arena, " (%s)", variant);
        else if (cases->count < run->case_count)
            which = arena_printf(&arena, " (%zu of %zu cases)", cases->count, run->case_count);
        notices_trouble(notices, machine,
                        arena_printf(&arena, "%s%s: %s", trial_status_names[check.status], which,
                                     check.error ? check.error : "the agent gave no reason"));
    }
    if (troubles.count > MOST_TOLD_OF_CHECKS)
        notices_trouble(notices, machine, "more cases cannot run; `iolab show` will list them");
    arena_free(&arena);
}

void notices_rejoined(struct notices *notices, const char *machine, const char *loss)
{
    if (loss)
        *is_told(notices, machine, loss, &(size_t){0}) = false;
    tell(notices, machine, "has rejoined the run");
}

void notices_locked_out(struct notices *notices, const char *why)
{
    if (!notices->told_of_lock)
        console_say("waiting to store results: %s", why);
    notices->told_of_lock = true;
}

const char *notices_spell_forecast(struct forecast forecast, struct arena *arena)
{
    uint64_t seconds = MAX((forecast.time + SECOND - 1) / SECOND, 1);
    const char *hedge = forecast.at_most ? "at most" : "about";

    if (seconds < 120)
        return arena_printf(arena, "%s %u s", hedge, (unsigned)seconds);
    return arena_printf(arena, "%s %s", hedge, format_duration((double)forecast.time).text);
}

void notices_start(const struct run *run, bool is_resumed, size_t trials, struct words machines,
                   struct forecast forecast)
{
    bool has_time = forecast.known && forecast.time;
    struct arena arena = {0};

    console_say(
        "Run %s of %s: %s on %s%s%s.", decimal(run->id).text, run->plan,
        run->inquiry.is_auto && run->inquiry.allowed > run->inquiry.spent
            ? arena_printf(&arena, "as many %srounds as it needs", is_resumed ? "more " : "")
            : arena_printf(&arena, "%zu %strial%s", trials, is_resumed ? "more " : "",
                           plural(trials)),
        machines.count == 1 ? machines.list[0]
                            : arena_printf(&arena, "%zu machines", machines.count),
        has_time ? ", " : "", has_time ? notices_spell_forecast(forecast, &arena) : "");
    arena_free(&arena);
}

void notices_next(const struct format *format, const struct run *run, const struct effects *effects)
{
    const char *first = effects ? "show" : "resume";
    struct arena arena = {0};
    struct text line = {0};

    for (size_t i = 0; effects && i < effects->count; i++)
        if (verdict_is_difference(effects->list[i].answer.verdict) && !effects->list[i].is_obvious)
            first = "explain";
    text_printf(&line, "Next: %s", advice_command(first, run, "", &arena));
    if (effects)
        text_printf(&line, ", or %s",
                    advice_command("report", run,
                                   arena_printf(&arena, "-o run-%s.html", decimal(run->id).text),
                                   &arena));
    if (format == default_format)
        prose_line(format, "\n%s", line.data);
    else
        console_say("%s", line.data);
    text_free(&line);
    arena_free(&arena);
}

/* An amount that is not known is null, and not 0. */
static struct cell amount(const char *key, const char *title, double value, bool known,
                          enum unit unit)
{
    return cell_whole(key, title, known || value > 0 ? value : (double)NAN, unit);
}

void notices_changes(const char *machine, const Iolab__Opened *opened)
{
    struct arena arena = {0};

    for (size_t i = 0; i < opened->n_changes; i++) {
        const Iolab__Change *change = opened->changes[i];
        const char *values =
                       spell_list((struct words){(const char **)change->values, change->n_values},
                                  " and ", &arena),
                   *place;

        if (!change->name || !change->place)
            continue;
        place = text_starts_with(change->name, "knob.") ? change->name : change->place;
        if (!strcmp(change->name, "mkfs"))
            console_say("%s: would make %s on %s", machine, values, change->place);
        else if (change->old)
            console_say("%s: would set %s to %s, and then back to %s", machine, place, values,
                        change->old);
        else
            console_say("%s: would set %s to %s", machine, place, values);
    }
    arena_free(&arena);
}

void notices_print_costs(const struct format *format, const struct run *run,
                         const struct cost *costs, size_t count, struct forecast forecast)
{
    bool time_based = false, untimed = false, may_stop_short = false;
    struct table table = {.format = format};
    struct arena arena = {0};

    for (const struct cost *one = costs; one < costs + count; one++) {
        bool knows_bytes = one->is_checked && !one->has_time_based;

        table_add(&table,
                  CELLS(cell_text("machine", "machine", one->machine),
                        cell_datum("trials", "trials", INTEGER(one->planned)),
                        cell_datum("runnable", "can run", INTEGER(one->trials)),
                        amount("duration_ns", "timed", one->time,
                               one->is_checked && !one->has_untimed, UNIT_NS),
                        cell_flag("has_untimed_jobs", one->has_untimed),
                        amount("create_bytes", "files written", one->create_bytes, one->is_checked,
                               UNIT_BYTES),
                        amount("read_bytes", "reads", one->read_bytes, knows_bytes, UNIT_BYTES),
                        amount("write_bytes", "writes", one->write_bytes, knows_bytes, UNIT_BYTES),
                        cell_flag("has_time_based_jobs", one->has_time_based),
                        amount("space_bytes", "space", one->space, one->is_checked, UNIT_BYTES),
                        amount("free_bytes", "free", one->free_space, false, UNIT_BYTES)));
        time_based |= one->has_time_based;
        may_stop_short |= one->time > 0 && one->read_bytes + one->write_bytes > 0;
        untimed |= one->has_untimed;
    }
    table_end(&table);
    prose_line(format, "\n%s: %zu case%s, %u round%s. Nothing was run or written.", run->plan,
               run->case_count, plural(run->case_count), run->rounds, plural(run->rounds));
    if (run->inquiry.is_auto)
        prose_line(format, "Those are the fewest rounds that can answer; it would go on for %s.",
                   notices_spell_forecast(forecast, &arena));
    else if (untimed)
        prose_line(format, "Jobs with no runtime take as long as their bytes do.");
    else if (forecast.time)
        prose_line(format, "It would take %s, besides writing and syncing its files.",
                   notices_spell_forecast(forecast, &arena));
    if (may_stop_short)
        prose_line(format, "A job that reaches its runtime first reads and writes less.");
    if (time_based)
        prose_line(format, "Jobs that are time_based also move as many bytes as they can.");
    arena_free(&arena);
}
