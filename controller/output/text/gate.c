#include "controller/output/text/gate.h"

#include <math.h>

#include "common/units.h"
#include "controller/output/text/console.h"

const char *outcome_name(enum outcome outcome)
{
    static const char *const names[] = {[OUTCOME_MET] = "met",
                                        [OUTCOME_VIOLATED] = "violated",
                                        [OUTCOME_UNDECIDED] = "undecided",
                                        [OUTCOME_UNMEASURED] = "unmeasured"};

    return names[outcome];
}

static const char *spell_missing(struct gate gate, struct arena *arena)
{
    const struct batch *batch = gate.batch;

    switch (gate.missing) {
    case MISSING_TRIALS:
        return arena_printf(arena, "run %s has %zu %s trial%s of %s on %s", batch->run->number,
                            gate.missing_trials, trial_status_names[gate.status],
                            plural(gate.missing_trials), batch->job->name, batch->machine);
    case MISSING_COUNTERPART:
        return arena_printf(arena, "%s on %s in run %s has no counterpart at some level",
                            batch->job->name, batch->machine, batch->run->number);
    case MISSING_TOTALS:
        return arena_printf(
            arena, "%s in run %s has no totals, since it did not run on several machines together",
            batch->job->name, batch->run->number);
    case MISSING_METRIC:
        return "some results have the metric on one side only";
    case MISSING_REQUIRED:
        return arena_printf(arena, "%s is required of results that do not have it",
                            gate.metric->name);
    default:
        return "there is nothing to compare";
    }
}

const char *gate_spell_outcome(struct gate gate, double margin, struct arena *arena)
{
    struct text out = {0};

    if (gate.worse || gate.violated) {
        if (gate.worse)
            text_join(&out, " and ", "there is a regression");
        if (gate.violated)
            text_join(&out, " and ", "a requirement is violated");
        return arena_printf(arena, "failed: %s", text_finish(&out, arena));
    }
    if (gate.missing)
        return arena_printf(arena, "incomplete: %s", spell_missing(gate, arena));
    if (gate.open)
        return arena_printf(arena, "undecided: a regression past %g%% is not ruled out",
                            margin * 100);
    if (gate.undecided)
        return "undecided: a requirement is neither shown to be met nor to be violated";
    if (gate.of_comparison)
        text_printf(&out, "no regression past %g%%", margin * 100);
    if (gate.of_requirements)
        text_join(&out, ", and ", "every requirement is met");
    return arena_printf(arena, "passed: %s", text_finish(&out, arena));
}

void gate_say(struct gate gate, double margin)
{
    struct arena arena = {0};

    console_say("Gate %s.", gate_spell_outcome(gate, margin, &arena));
    arena_free(&arena);
}

void gate_say_missing(struct gate gate)
{
    struct arena arena = {0};

    if (gate.missing)
        console_say("note: data is missing: %s; `iolab show` has more",
                    spell_missing(gate, &arena));
    arena_free(&arena);
}

static void add_line(struct table *table, const struct check *one, bool names_targets)
{
    const struct batch *batch = one->side.batches.list[0];
    enum factor_kind kind = one->factor.kind;
    bool has_own_column = kind == FACTOR_MACHINE || kind == FACTOR_JOB ||
                          kind == FACTOR_DIRECTION || factor_is_swept(one->factor, batch);
    struct arena *arena = &table->arena;
    enum unit unit = unit_of(one->metric);
    const char *interval =
        isnan(one->shown.low)
            ? NULL
            : arena_printf(arena, "%s to %s%s", spell_figure(one->shown.low, unit, arena),
                           spell_figure(one->shown.high, unit, arena),
                           one->is_widened ? " (widened)" : "");

    table_add(
        table,
        CELLS(
            cell_if_varied(
                cell_text(NULL, has_own_column ? NULL : one->factor.name, one->side.level)),
            cell_if_varied(cell_text(NULL, "job", batch->job->name)),
            cell_levels(batch->job->levels),
            cell_if_varied(
                cell_text(NULL, one->metric->of_job ? NULL : "op", batch->operation->name)),
            cell_if_varied(cell_text(NULL, "machine", batch->machine)),
            cell_text(NULL, names_targets ? "target" : NULL, batch->target),
            cell_number(NULL, "value", one->reading.value, unit),
            cell_in(UNIT_FIGURE, cell_text(NULL, "95%", interval)),
            cell_number(NULL, "worst", one->reading.samples > 1 ? one->worst : (double)NAN, unit),
            cell_in(UNIT_FIGURE, cell_text(NULL, "n",
                                           arena_printf(arena, "%zu%s", one->reading.samples,
                                                        one->sample == SAMPLE_RUN ? " runs" : ""))),
            cell_text(NULL, "verdict", outcome_name(one->outcome))));
}

/* "lat_p99_ns < 10.0 ms is violated in 1 of 4 results." It names the gravest outcome. */
static void say_requirement(const struct format *format, struct checks own, bool spaced)
{
    static const enum outcome gravest_first[] = {OUTCOME_VIOLATED, OUTCOME_UNMEASURED,
                                                 OUTCOME_UNDECIDED, OUTCOME_MET};
    const struct requirement *requirement = own.list->requirement;
    const enum outcome *outcome = gravest_first;
    struct arena arena = {0};
    struct text out = {0};
    bool has_lone_trial = false;

    FOR_EACH (one, own) {
        own.tally[one->outcome]++;
        has_lone_trial |= one->reading.samples == 1;
    }
    while (!own.tally[*outcome])
        outcome++;
    text_printf(&out, "%s %s %s is %s", own.list->metric->name, requirement->relation,
                spell_figure(requirement->bound, unit_of(own.list->metric), &arena),
                outcome_name(*outcome));
    if (own.count > 1)
        text_printf(&out, " in %zu of %zu results", own.tally[*outcome], own.count);
    text_printf(&out, ".%s",
                has_lone_trial
                    ? " A single trial is judged by its figure alone, with no allowance for noise."
                    : "");
    prose_paragraph(format, spaced, text_finish(&out, &arena));
    arena_free(&arena);
}

void gate_print_checks(const struct format *format, const struct checks *checks)
{
    for (size_t first = 0, end = 0; first < checks->count; first = end) {
        struct table table = {format, .spaced = true, .expendable = "n worst"};
        struct checks own = {.list = checks->list + first};
        bool names_targets = false;

        for (; end < checks->count && checks->list[end].requirement == own.list->requirement; end++)
            names_targets |= !text_equal(checks->list[end].side.batches.list[0]->target,
                                         own.list->side.batches.list[0]->target);
        own.count = end - first;
        say_requirement(format, own, first > 0);
        FOR_EACH (one, own)
            add_line(&table, one, names_targets && own.list->factor.kind != FACTOR_TARGET);
        table_end(&table);
    }
    FOR_EACH (one, *checks) {
        if (one->is_widened) {
            prose_line(format,
                       "\nA widened interval is of %.4g%%, since %zu results are judged at once.",
                       100 * (1 - checks->strict_alpha), checks->count);
            break;
        }
    }
}
