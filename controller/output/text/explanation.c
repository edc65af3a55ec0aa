#include "controller/output/text/explanation.h"

#include <math.h>

#include "common/units.h"
#include "controller/output/text/causes.h"
#include "controller/output/text/comparison.h"
#include "controller/output/text/effects.h"
#include "controller/output/text/sentences.h"

#define MOST_CLUES 3 /* in one paragraph */
#define MOST_FACTS 6 /* likewise */
#define MOST_PARAGRAPHS 12
#define TRIFLE 0.03 /* of the change in time: a smaller part goes untold */

struct lead {
    const char *kind, *name;
    struct datum before, after, ratio;
    const char *finding;
    const struct time_change *change; /* of a time */
    const char *per;
};

static void put_row(void (*put)(struct table *, struct cells), struct table *table,
                    const struct pair *pair, const struct batch *batch, struct lead lead)
{
    put(table,
        CELLS(
            PAIR_CELLS(pair, batch, &table->arena), cell_text("kind", NULL, lead.kind),
            cell_text("name", NULL, lead.name), cell_datum("baseline_value", NULL, lead.before),
            cell_datum("value", NULL, lead.after), cell_datum("ratio", NULL, lead.ratio),
            cell_text("finding", NULL, lead.finding), cell_text("per", NULL, lead.per),
            cell_datum("change_low", NULL, lead.change ? REAL(lead.change->limits.low) : NO_DATUM),
            cell_datum("change_high", NULL,
                       lead.change ? REAL(lead.change->limits.high) : NO_DATUM)));
}

static void add_row(struct table *table, const struct pair *pair, struct lead lead)
{
    put_row(table_add, table, pair, pair->other.batches.list[0], lead);
}

/* A row of an effect has the effect's `given` for its variant, and all of its machines. */
static struct pair pair_of_effect(const struct effect *effect, struct arena *arena)
{
    struct pair whole = *effect->pair;
    struct map seen = {0};

    whole.held = effect->given;
    whole.other.machines = (struct words){0};
    FOR_EACH (pair, effect->pairs)
        FOR_EACH (name, (*pair)->other.machines)
            if (map_add(&seen, TUPLE(*name), arena))
                *ARENA_PUSH(arena, whole.other.machines.list, whole.other.machines.count) = *name;
    return whole;
}

static struct lead lead_of_time(const struct cause *cause, const char *kind, const char *name,
                                const struct time_change *change, const char *finding)
{
    return (struct lead){kind,
                         name,
                         REAL(change->before),
                         REAL(change->after),
                         REAL(change->after / change->before),
                         finding,
                         change,
                         cause->is_per_mib ? "MiB" : "operation"};
}

/* The parts, from the one that has the most of the change. */
static void order_parts(const struct cause *cause, enum part *order)
{
    double sign = copysign(1, change_size(cause->total));

    for (enum part part = 0; part < PARTS; part++) {
        size_t place = part;

        for (; place && sign * change_size(cause->parts[order[place - 1]]) <
                            sign * change_size(cause->parts[part]);
             place--)
            order[place] = order[place - 1];
        order[place] = part;
    }
}

static const char *spell_division(const struct cause *cause, struct arena *arena)
{
    struct text out = {0};
    enum part order[PARTS];

    text_printf(&out, "%s takes %s", cause_spell_unit(cause, arena),
                format_duration(cause->total.after).text);
    text_printf(&out, " of %s, against %s", cause->is_of_cpu ? "CPU" : "a thread's time",
                format_duration(cause->total.before).text);
    order_parts(cause, order);
    for (size_t i = 0; cause->time_differs && i < PARTS; i++)
        if (!i || fabs(change_size(cause->parts[order[i]]) / change_size(cause->total)) >= TRIFLE)
            text_printf(&out, "%s %s", i ? "," : ":", cause_spell_part(cause, order[i], arena));
    text_printf(&out,
                cause->time_differs || cause->reason ? "." : ", which does not account for it.");
    return text_finish(&out, arena);
}

static void add_time_rows(struct table *table, const struct cause *cause, const struct effects *all)
{
    struct arena *arena = &table->arena;
    struct pair pair = pair_of_effect(cause->effect, arena);
    enum part order[PARTS];

    order_parts(cause, order);
    add_row(table, &pair,
            lead_of_time(cause, "time", "total", &cause->total,
                         cause_is_known(cause) ? cause_sentence(cause, all, arena)
                                               : spell_division(cause, arena)));
    for (const enum part *part = order; part < order + PARTS; part++)
        if (cause->parts[*part].before > 0 || cause->parts[*part].after > 0)
            add_row(table, &pair,
                    lead_of_time(cause, "time", part_names[*part], &cause->parts[*part],
                                 cause_spell_part(cause, *part, arena)));
    if (cause->culprit.name)
        add_row(table, &pair,
                lead_of_time(cause, "function", cause->culprit.name, &cause->culprit.change,
                             culprit_spell_details(cause, arena)));
}

static void add_evidence_rows(struct table *table, const struct evidence *evidence, bool with_all)
{
    const struct pair *pair = evidence->pair;
    struct arena *arena = &table->arena;

    FOR_EACH (clue, evidence->clues)
        if (with_all || !clue->is_irrelevant)
            add_row(table, pair,
                    (struct lead){"counter", clue->signal->name, REAL(clue->before),
                                  REAL(clue->after), REAL(clue->after / clue->before),
                                  .finding = clue_sentence(pair, clue, arena)});
    FOR_EACH (one, evidence->differences)
        add_row(table, pair,
                (struct lead){difference_kind(one), one->name,
                              TEXT(spell_values(one, one->before, arena)),
                              TEXT(spell_values(one, one->after, arena)), NO_DATUM,
                              .finding = difference_sentence(pair, one, arena)});
}

/* It is of no pair. Its values are the function's shares of the rest, and of the stalls. */
static void add_stall_row(struct table *table, const struct stall_cause *cause)
{
    const struct culprit *culprit = &cause->culprit;
    struct job job = {.name = cause->job};
    struct batch batch = blank_batch;

    batch.job = &job;
    put_row(
        table_add, table, &(struct pair){.held = cause->levels, .other.machines = cause->machines},
        &batch,
        (struct lead){"stall", culprit->name,
                      culprit->name && cause->has_rest ? REAL(culprit->change.before) : NO_DATUM,
                      culprit->name ? REAL(culprit->change.after) : NO_DATUM, NO_DATUM,
                      .finding = stall_cause_sentence(cause, &table->arena)});
}

static void print_rows(const struct format *format, const struct explanation *explanation)
{
    struct table table = {.format = format};

    put_row(table_head, &table, &(struct pair){0}, &blank_batch, (struct lead){0});
    FOR_EACH (cause, explanation->causes)
        if (cause->has_budget)
            add_time_rows(&table, cause, &explanation->effects);
    FOR_EACH (evidence, explanation->evidence)
        add_evidence_rows(&table, *evidence, explanation->with_all);
    FOR_EACH (cause, explanation->stalls)
        add_stall_row(&table, cause);
    table_end(&table);
}

static void tell_evidence(const struct format *format, const struct cause *cause, bool with_all,
                          struct arena *arena)
{
    const struct pair *pair = cause->effect->pair;
    size_t facts = with_all ? cause->differences.count : MIN(cause->differences.count, MOST_FACTS);

    for (size_t i = 0; i < (with_all ? cause->clues.count : MIN(cause->telling, MOST_CLUES)); i++)
        prose_item(format, clue_sentence(pair, &cause->clues.list[i], arena));
    for (size_t i = 0; i < facts; i++)
        prose_item(format, difference_sentence(pair, &cause->differences.list[i], arena));
    if (facts < cause->differences.count)
        prose_item(format, arena_printf(arena, "and %zu more, which --all lists.",
                                        cause->differences.count - facts));
    if (!cause->has_counters)
        prose_item(format, "imported results have no counters to compare.");
    else if (!cause->clues.count && !cause->differences.count && !cause_is_known(cause))
        prose_item(format, "no counter or fact differs beyond noise.");
}

static void tell(const struct format *format, const struct explanation *explanation,
                 const struct cause *cause, bool spaced, struct arena *arena)
{
    const char *answer = effect_sentence(cause->effect, &explanation->effects, arena);
    bool is_known = cause_is_known(cause);

    prose_paragraph(format, spaced,
                    is_known ? cause_sentence(cause, &explanation->effects, arena) : answer);
    if (is_known)
        prose_item(format, answer);
    if (cause->has_budget)
        prose_item(format, spell_division(cause, arena));
    if (cause->culprit.name)
        prose_item(format, culprit_spell_details(cause, arena));
    tell_evidence(format, cause, explanation->with_all, arena);
}

static bool is_worth_telling(const struct cause *cause, bool with_all)
{
    return cause->is_shown || !cause->has_counters || cause->differences.count ||
           (with_all ? cause->clues.count : cause->telling);
}

static bool would_gain_by_stacks(const struct cause *cause)
{
    return cause->time_differs && !cause->has_stacks &&
           (cause->lead == PART_KERNEL || cause->lead == PART_BLOCKED);
}

/* Returns a job of which stacks would say more, or NULL. */
static const char *tell_stalls(const struct format *format, struct stall_causes stalls,
                               size_t *told, struct arena *arena)
{
    const char *job = NULL;

    FOR_EACH (cause, stalls) {
        prose_paragraph(format, (*told)++ > 0, stall_cause_sentence(cause, arena));
        job = !cause->has_rest && cause->states[THREAD_RUNNING] >= 0.5 ? cause->job : job;
    }
    return job;
}

/* Stalls come after the effects that were shown, and before the rest. */
static void print_paragraphs(const struct format *format, const struct explanation *explanation)
{
    struct causes causes = explanation->causes;
    size_t told = 0, untold = 0, plain = 0, shown = 0;
    const char *unprofiled = NULL, *stalled = NULL;
    struct arena arena = {0};

    FOR_EACH (cause, causes)
        shown += cause->is_shown;
    if (!shown)
        stalled = tell_stalls(format, explanation->stalls, &told, &arena);
    FOR_EACH (cause, causes) {
        if (!is_worth_telling(cause, explanation->with_all)) {
            plain++;
        } else if (told < MOST_PARAGRAPHS || explanation->with_all) {
            tell(format, explanation, cause, told++ > 0, &arena);
            if (!unprofiled && would_gain_by_stacks(cause))
                unprofiled = cause->effect->pair->other.batches.list[0]->job->name;
        } else {
            untold++;
        }
        if (cause + 1 == causes.list + shown)
            stalled = tell_stalls(format, explanation->stalls, &told, &arena);
    }
    if (untold)
        prose_line(format, "\nAnd %zu more, which --all lists.", untold);
    else if (plain)
        prose_line(format,
                   "%sNo effect was shown in %zu %scomparison%s, and no counter or fact differs "
                   "there beyond noise.",
                   told ? "\n" : "", plain, told ? "other " : "", plural(plain));
    if (unprofiled || stalled)
        prose_paragraph(format, true,
                        arena_printf(&arena,
                                     "To name the kernel function, job %s needs --stacks=1, and an "
                                     "agent that may profile, as root's can.",
                                     unprofiled ? unprofiled : stalled));
    arena_free(&arena);
}

void explanation_print(const struct format *format, const struct explanation *explanation)
{
    (format->for_people ? print_paragraphs : print_rows)(format, explanation);
}
