#include "controller/output/text/explanation.h"

#include "common/units.h"

#define MOST_CLUES_TOLD 6 /* of counters, and again of facts, for one comparison */

struct lead {
    const char *kind, *name;
    struct datum before, after, ratio;
    const char *finding;
};

static const char *spell_amount(const struct clue *clue, double amount, struct arena *arena)
{
    if (clue->signal->quantity == QUANTITY_COUNT && amount >= 1e3 && amount < 1e6)
        return arena_printf(arena, "%.0f", amount);
    return spell_figure(amount, unit_of(clue->signal), arena);
}

static struct lead lead_of_clue(const struct pair *pair, const struct clue *clue,
                                struct arena *arena)
{
    const char *base = spell_side(pair, &pair->baseline, arena),
               *other = spell_side(pair, &pair->other, arena);
    struct text out = {0};

    text_printf(&out, "%s: %s %s, against %s %s%s.", clue->signal->words,
                spell_amount(clue, clue->after, arena), other,
                spell_amount(clue, clue->before, arena), base,
                clue->tested ? "" : " (one trial, so it may be noise)");
    if (clue->is_zero_page)
        text_printf(&out,
                    " The buffers are all one physical page %s: the kernel's zero page, which "
                    "stands in for memory that was never written.",
                    clue->before < clue->after ? base : other);
    return (struct lead){"counter",
                         clue->signal->name,
                         REAL(clue->before),
                         REAL(clue->after),
                         REAL(clue->after / clue->before),
                         text_finish(&out, arena)};
}

static struct lead lead_of_difference(const struct pair *pair, const struct difference *one,
                                      struct arena *arena)
{
    const char *kind = one->kind == FACTOR_FACT    ? "fact"
                       : one->kind == FACTOR_LABEL ? "label"
                                                   : "option";
    const char *before = spell_values(one, one->before, arena),
               *after = spell_values(one, one->after, arena);

    return (struct lead){kind,
                         one->name,
                         TEXT(before),
                         TEXT(after),
                         NO_DATUM,
                         arena_printf(arena, "the %s %s: %s %s, against %s %s.", kind, one->name,
                                      after, spell_side(pair, &pair->other, arena), before,
                                      spell_side(pair, &pair->baseline, arena))};
}

static void put_row(void (*put)(struct table *, struct cells), struct table *table,
                    const struct pair *pair, const struct batch *batch, struct lead lead)
{
    put(table,
        CELLS(PAIR_CELLS(pair, batch, &table->arena), cell_text("kind", NULL, lead.kind),
              cell_text("name", NULL, lead.name), cell_datum("baseline_value", NULL, lead.before),
              cell_datum("value", NULL, lead.after), cell_datum("ratio", NULL, lead.ratio),
              cell_text("finding", NULL, lead.finding)));
}

/* It is one of `count` of its kind. */
static void tell(struct table *table, const struct pair *pair, struct lead lead, size_t index,
                 size_t count)
{
    put_row(table_add, table, pair, pair->other.batches.list[0], lead);
    if (index < MOST_CLUES_TOLD)
        prose_item(table->format, lead.finding);
    else if (index == MOST_CLUES_TOLD)
        prose_item(
            table->format,
            arena_printf(&table->arena, "and %zu more, which --format json lists.", count - index));
}

static void explain(struct table *table, const struct explanation *one)
{
    const struct pair *pair = one->contrast->pair;

    for (size_t i = 0; i < one->clues.count; i++)
        tell(table, pair, lead_of_clue(pair, &one->clues.list[i], &table->arena), i,
             one->clues.count);
    for (size_t i = 0; i < one->differences.count; i++)
        tell(table, pair, lead_of_difference(pair, &one->differences.list[i], &table->arena), i,
             one->differences.count);
    if (!one->has_counters)
        prose_item(table->format, "imported results have no counters to compare.");
    else if (!one->clues.count && !one->differences.count)
        prose_item(table->format, "no counter or fact differs beyond noise.");
}

void explanation_print(const struct format *format, const struct comparison *comparison,
                       const struct explanation *explanations)
{
    bool with_job = sentences_need_jobs(comparison);
    struct table table = {.format = format};
    size_t told = 0;

    put_row(table_head, &table, &(struct pair){0}, &blank_batch, (struct lead){0});
    for (const struct explanation *one = explanations; one < explanations + comparison->count;
         one++) {
        if (!one->clues.count && !one->differences.count && one->has_counters &&
            !verdict_is_difference(one->contrast->verdict))
            continue;
        prose_paragraph(
            format, told++ > 0,
            sentences_finding(one->contrast, with_job, comparison->margin, &table.arena));
        explain(&table, one);
    }
    table_end(&table);
    if (told < comparison->count)
        prose_line(format, "%sNo counter or fact differs beyond noise in %zu %scomparison%s.",
                   told ? "\n" : "", comparison->count - told, told ? "other " : "",
                   plural(comparison->count - told));
}
