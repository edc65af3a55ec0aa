#include "controller/output/text/answer.h"

#include <math.h>

#include "common/units.h"
#include "controller/output/text/advice.h"
#include "controller/output/text/causes.h"
#include "controller/output/text/console.h"
#include "controller/output/text/effects.h"
#include "controller/output/text/findings.h"
#include "controller/output/text/gate.h"
#include "controller/output/text/headlines.h"

#define MOST_FACTORS_NAMED 4

static const char *make_up_question(const struct run *run, const struct effects *effects,
                                    struct arena *arena)
{
    struct text factors = {0};
    struct words names = {0};
    struct map seen = {0};

    FOR_EACH (effect, *effects)
        if (map_add(&seen, TUPLE(effect->pair->factor.name), arena))
            *ARENA_PUSH(arena, names.list, names.count) = effect->pair->factor.name;
    if (!names.count)
        return arena_printf(arena, "How fast is %s?", run->plan);
    if (effects->list->pair->factor.kind == FACTOR_RUN)
        return arena_printf(arena, "Do these runs of %s differ?", run->plan);
    if (names.count > MOST_FACTORS_NAMED)
        return arena_printf(arena, "Which of %zu factors matter to %s?", names.count, run->plan);
    for (size_t i = 0; i < names.count; i++)
        text_join(&factors, i + 1 < names.count ? ", " : " or ", names.list[i]);
    return arena_printf(arena,
                        effects->is_gate ? "Does %s make %s worse?" : "Does %s matter to %s?",
                        text_finish(&factors, arena), run->plan);
}

const char *answer_spell_question(const struct dataset *dataset, const struct effects *effects,
                                  struct arena *arena)
{
    const struct run *latest = &dataset->runs.list[dataset->runs.count - 1];
    const char *question = latest->inquiry.question;

    FOR_EACH (effect, *effects)
        if (effect->pair->baseline.batches.list[0]->run != effect->pair->other.batches.list[0]->run)
            question = NULL;
    return question ? question : make_up_question(latest, effects, arena);
}

/* Fewer than were planned, if the run was cut short. */
static unsigned rounds_reached(const struct dataset *dataset)
{
    unsigned reached = 0;

    FOR_EACH (batch, *dataset)
        if (batch->count)
            reached = MAX(reached, batch->trials[batch->count - 1].round);
    return reached;
}

void answer_print_question(const struct format *format, const struct dataset *dataset,
                           const struct effects *effects)
{
    const struct run *latest = &dataset->runs.list[dataset->runs.count - 1];
    struct arena arena = {0};
    size_t machines = factor_levels(factor_of_kind(FACTOR_MACHINE), dataset, &arena).count;
    unsigned reached = rounds_reached(dataset);
    struct text effort = {0};

    if (dataset->runs.count > 1)
        text_printf(&effort, "%zu runs", dataset->runs.count);
    else if (latest->status != RUN_COMPLETE && reached < latest->rounds)
        text_printf(&effort, "%u of %u round%s", reached, latest->rounds, plural(latest->rounds));
    else
        text_printf(&effort, "%u round%s", latest->rounds, plural(latest->rounds));
    if (dataset->runs.count == 1 && blocking_rounds(&latest->inquiry.blocking) > 1)
        text_printf(&effort, " in blocks of %u", latest->inquiry.blocking.rounds);
    if (machines > 1)
        text_printf(&effort, " on %zu machines", machines);
    if (dataset->runs.count == 1 && latest->inquiry.spent)
        text_printf(&effort, ", %s", format_duration((double)latest->inquiry.spent).text);
    prose_paragraph(format, false,
                    arena_printf(&arena, "%s  (%s)",
                                 answer_spell_question(dataset, effects, &arena),
                                 text_finish(&effort, &arena)));
    arena_free(&arena);
}

static const char *what_would_decide(const struct dataset *dataset, const struct effect *open,
                                     struct arena *arena)
{
    const struct run *run = dataset->runs.list;

    if (dataset->runs.count > 1 || open->answer.basis == BASIS_ONE_RUN)
        return "More runs of each, in turns, would tell more.";
    if (run->tool != TOOL_IOLAB || !run->placement.is_known)
        return "More rounds would tell more.";
    return arena_printf(arena, "`%s` goes on until it knows.",
                        advice_command("resume", run, "--more auto", arena));
}

/* One that has an interval, if any does; or NULL, if every effect has its verdict. */
static const struct effect *find_open(const struct effects *effects, size_t *count)
{
    const struct effect *open = NULL;

    FOR_EACH (effect, *effects) {
        if (effect->answer.verdict == VERDICT_INCONCLUSIVE) {
            open = open && !isnan(open->answer.limits.low) ? open : effect;
            ++*count;
        }
    }
    return open;
}

const char *answer_spell_open(const struct dataset *dataset, const struct effects *effects,
                              struct arena *arena)
{
    const struct inquiry *inquiry = &dataset->runs.list->inquiry;
    size_t count = 0;
    const struct effect *open = find_open(effects, &count);

    if (!open)
        return NULL;
    if (isnan(open->answer.limits.low))
        return open->answer.basis == BASIS_ONE_RUN ? "One run a side cannot tell a change from "
                                                     "drift, unless --drift says how large that is."
                                                   : "One trial a side shows nothing of the noise.";
    return arena_printf(arena, "%s to decide %s%s; any effect within %s brackets is possible.",
                        inquiry->is_auto && dataset->runs.count == 1 &&
                                dataset->runs.list->status == RUN_COMPLETE
                            ? "The noise was too wide for the budget"
                            : "The noise is too wide",
                        count == effects->count ? "" : arena_printf(arena, "%zu of ", count),
                        effects->count == 1 ? "this" : "these", count == 1 ? "the" : "their");
}

void answer_print_open(const struct format *format, const struct dataset *dataset,
                       const struct effects *effects)
{
    const struct effect *open = find_open(effects, &(size_t){0});
    struct arena arena = {0};

    if (open)
        prose_paragraph(format, true,
                        arena_printf(&arena, "%s %s", answer_spell_open(dataset, effects, &arena),
                                     what_would_decide(dataset, open, &arena)));
    arena_free(&arena);
}

static const char *title_of(const struct metric *metric)
{
    static const char *const titles[METRICS] = {
        [METRIC_BYTES_PER_S] = "throughput", [METRIC_IOPS] = "IOPS",
        [METRIC_LAT_P50] = "p50 latency",    [METRIC_LAT_P99] = "p99 latency",
        [METRIC_DURATION] = "duration",      [METRIC_CPU_PER_OP] = "CPU/op",
        [METRIC_STALL_TIME] = "stalled"};

    for (size_t i = 0; i < METRICS; i++)
        if (titles[i] && text_equal(metrics[i].name, metric->name))
            return titles[i];
    return metric->source == SOURCE_PHASE ? metric->item : metric->name;
}

static void print_readings(const struct format *format, const struct conclusion *conclusion,
                           struct arena *arena)
{
    struct figures_list results = conclusion->summary->results;
    struct table table = {format, .spaced = true};
    size_t shown = MIN(results.count, MOST_LINES_OF_ANSWER - 1);

    for (size_t row = 0; row < shown; row++) {
        const struct batch *batch = results.list[row].batches.list[0];
        struct cells which =
            CELLS(cell_text(NULL, "job", batch->job->name), cell_levels(batch->job->levels),
                  cell_if_varied(cell_text(NULL, "machine", batch->machine)),
                  cell_text(NULL, "op", batch_is_program(batch) ? NULL : batch->operation->name));
        struct cell *cells = NULL;
        size_t count = 0;

        FOR_EACH (cell, which)
            *ARENA_PUSH(&table.arena, cells, count) = *cell;
        FOR_EACH (reading, conclusion->readings)
            *ARENA_PUSH(&table.arena, cells, count) = cell_number(
                NULL, title_of(reading->metric), reading->values[row], unit_of(reading->metric));
        table_add(&table, (struct cells){cells, count});
    }
    table_end(&table);
    if (shown < results.count)
        prose_line(format, "And %zu more, which `%s` has.", results.count - shown,
                   advice_command("show", conclusion->dataset->runs.list, "", arena));
}

static const char *spell_gate(const struct gate *gate, const struct effects *effects,
                              struct arena *arena)
{
    return arena_printf(arena, "Gate %s.", gate_spell_outcome(*gate, effects->margin, arena));
}

/* Machines are compared only for want of another factor, and the figures are then the answer. */
static bool leads_with_figures(const struct effects *effects, const struct run *run)
{
    return !effects->count || (!run->inquiry.by && !effects->is_gate &&
                               effects->list->pair->factor.kind == FACTOR_MACHINE);
}

static bool asks_of_stalls(const struct conclusion *conclusion)
{
    return metric_is_of_stalls(conclusion->readings.list->metric);
}

static bool explains_effect(const struct conclusion *conclusion)
{
    const struct cause *cause = conclusion->causes.list;

    return conclusion->causes.count && cause_is_known(cause) &&
           verdict_is_difference(cause->effect->answer.verdict);
}

/* Their cause is left out if the run is going to end with it. */
static const char *spell_stalls(const struct conclusion *conclusion, struct arena *arena)
{
    return headlines_of_stalls(conclusion->summary,
                               explains_effect(conclusion) || !conclusion->stalls.count, arena);
}

/* What else a reader of the answer should know, and then its cause. */
static void print_the_rest(const struct format *format, const struct conclusion *conclusion,
                           struct arena *arena)
{
    const struct summary *summary = conclusion->summary;
    const char *besides[] = {summary->stalls.count && !asks_of_stalls(conclusion)
                                 ? spell_stalls(conclusion, arena)
                                 : NULL,
                             headlines_of_gaps(summary, arena),
                             conclusion->dataset->runs.list->inquiry.metrics.count
                                 ? NULL
                                 : headlines_of_phases(summary, arena)};
    const char *why = explains_effect(conclusion)
                          ? cause_sentence(conclusion->causes.list, conclusion->effects, arena)
                      : conclusion->stalls.count
                          ? stall_cause_sentence(conclusion->stalls.list, arena)
                          : NULL;

    for (size_t i = 0, told = 0; i < COUNT_OF(besides); i++)
        if (besides[i])
            prose_paragraph(format, !told++ || format->is_markdown, besides[i]);
    if (why)
        prose_paragraph(format, true, arena_printf(arena, "Why: %s", why));
}

void answer_print_conclusion(const struct format *format, const struct conclusion *conclusion)
{
    const struct dataset *dataset = conclusion->dataset;
    const struct effects *effects = conclusion->effects;
    bool with_figures = leads_with_figures(effects, dataset->runs.list);
    struct arena arena = {0};
    struct words findings;

    if (!format->for_people) {
        if (conclusion->gate)
            console_say("%s", spell_gate(conclusion->gate, effects, &arena));
        arena_free(&arena);
        return;
    }
    answer_print_question(format, dataset, with_figures ? &(struct effects){0} : effects);
    if (conclusion->gate)
        prose_paragraph(format, true, spell_gate(conclusion->gate, effects, &arena));
    if (asks_of_stalls(conclusion))
        prose_paragraph(format, true, spell_stalls(conclusion, &arena));
    findings = findings_spell(conclusion->summary, &arena);
    FOR_EACH (finding, findings)
        prose_paragraph(format, finding == findings.list || format->is_markdown, *finding);
    if (with_figures && !conclusion->summary->results.count)
        prose_paragraph(format, true, "Its files are laid out, and nothing was measured.");
    if (with_figures)
        print_readings(format, conclusion, &arena);
    if (!with_figures || (effects->count && !isnan(effects->list->answer.limits.low))) {
        effects_print(format, dataset, effects,
                      with_figures ? MOST_LINES_OF_ANSWER / 3 : MOST_LINES_OF_ANSWER);
        answer_print_open(format, dataset, effects);
    }
    print_the_rest(format, conclusion, &arena);
    arena_free(&arena);
}
