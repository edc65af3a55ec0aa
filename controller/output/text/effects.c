#include "controller/output/text/effects.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "controller/output/text/advice.h"
#include "controller/output/text/sentences.h"

#define MOST_DEPENDENCES 8
#define SHORTEST_NAME 3 /* a level such as 1 would be found in any question */

/* The effects of one factor on one metric of one job, which are told together. */
struct subject {
    struct ranking effects;
    size_t number;
    bool is_named, is_news;
    double size;
};

static const struct batch *batch_of(const struct effect *effect)
{
    return effect->pair->other.batches.list[0];
}

static bool names(const char *question, const char *word)
{
    return question && strlen(word) >= SHORTEST_NAME && strcasestr(question, word);
}

static int more_telling_first(const void *a, const void *b)
{
    const struct subject *first = *(void *const *)a, *second = *(void *const *)b;
    int order = COMPARE(second->is_news, first->is_news);

    order =
        order ? order : COMPARE(first->effects.list[0]->metric, second->effects.list[0]->metric);
    order = order ? order : COMPARE(second->is_named, first->is_named);
    order = order ? order : COMPARE(second->size, first->size);
    return order ? order : COMPARE(first->number, second->number);
}

static struct map find_subjects(const struct effects *effects, const char *question,
                                struct arena *arena)
{
    struct map subjects = {0};

    FOR_EACH (effect, *effects) {
        const struct factor *factor = &effect->pair->factor;
        struct subject *subject =
            MAP_ITEM(&subjects, struct subject,
                     TUPLE(effect->metric->name, factor->name,
                           factor->kind == FACTOR_JOB ? "" : batch_of(effect)->job->name,
                           batch_of(effect)->operation->name),
                     arena);

        subject->number = subject->number ? subject->number : subjects.count;
        subject->is_named |=
            names(question, factor->name) || names(question, effect->pair->other.level);
        subject->is_news |= !effect->is_obvious;
        if (verdict_is_difference(effect->answer.verdict))
            subject->size = fmax(subject->size, fabs(log(effect->answer.ratio)));
        *ARENA_PUSH(arena, subject->effects.list, subject->effects.count) = effect;
    }
    if (subjects.count)
        qsort(subjects.items, subjects.count, sizeof *subjects.items, more_telling_first);
    return subjects;
}

/* The lower, the sooner it gets one of a few places. */
static size_t urgency(const struct effect *effect)
{
    static const size_t of_verdict[] = {
        [VERDICT_WORSE] = 0, [VERDICT_BETTER] = 0, [VERDICT_INCONCLUSIVE] = 1, [VERDICT_SAME] = 2};

    return effect->is_obvious || effect->is_cleared ? 2 : of_verdict[effect->answer.verdict];
}

struct ranking effects_rank(const struct effects *effects, const char *question, size_t most,
                            struct arena *arena)
{
    struct map subjects = find_subjects(effects, question, arena);
    struct ranking ranking = {0};
    size_t places[3] = {0};

    FOR_EACH (effect, *effects)
        places[urgency(effect)]++;
    for (size_t i = 0; i < COUNT_OF(places); most -= places[i++])
        places[i] = MIN(places[i], most);
    for (size_t i = 0; i < subjects.count; i++) {
        FOR_EACH (effect, ((struct subject *)subjects.items[i])->effects) {
            if (places[urgency(*effect)]) {
                places[urgency(*effect)]--;
                *ARENA_PUSH(arena, ranking.list, ranking.count) = *effect;
            }
        }
    }
    return ranking;
}

static void put_row(void (*put)(struct table *, struct cells), struct table *table,
                    const struct effect *effect, const struct effects *all)
{
    const struct pair *pair = effect->pair;
    struct answer answer = effect->answer;
    struct arena arena = {0};

    put(table,
        CELLS(cell_text("job", NULL, batch_of(effect)->job->name),
              cell_text("direction", NULL, batch_of(effect)->operation->name),
              cell_text("metric", NULL, effect->metric->name),
              cell_text("factor", NULL, pair->factor.name),
              cell_text("baseline", NULL, pair->baseline.level),
              cell_text("level", NULL, pair->other.level),
              cell_text("given", NULL, properties_spell(effect->given, &arena)),
              cell_text("machine", NULL, effect->machine),
              cell_datum("ratio", NULL, REAL(answer.ratio)),
              cell_datum("ci_low", NULL, REAL(answer.limits.low)),
              cell_datum("ci_high", NULL, REAL(answer.limits.high)),
              cell_datum("trials", NULL, INTEGER(effect->trials)),
              cell_text("verdict", NULL, verdict_name(answer.verdict)),
              cell_datum("confidence", NULL,
                         isnan(answer.limits.low) ? NO_DATUM : REAL(answer.confidence)),
              cell_datum("baseline_value", NULL, REAL(effect->baseline_value)),
              cell_datum("value", NULL, REAL(effect->value)),
              cell_datum("machines", NULL, INTEGER(effect->machines)),
              cell_flag("is_odd_case", effect->is_odd_case),
              cell_text("finding", NULL, all ? effect_sentence(effect, all, &arena) : NULL)));
    arena_free(&arena);
}

static void print_rows(const struct format *format, struct ranking ranking,
                       const struct effects *all)
{
    const struct batch *blank = &blank_batch;
    struct table table = {.format = format};

    put_row(table_head, &table,
            &(struct effect){&(struct pair){.other.batches = {&blank, 1}}, .metric = metrics},
            NULL);
    FOR_EACH (effect, ranking)
        put_row(table_add, &table, *effect, all);
    table_end(&table);
}

/* What all the lines have in common is said once, above them. */
struct heading {
    bool one_job, one_operation, one_metric, one_baseline_each;
    struct properties baselines, names; /* both by factor */
};

static struct heading find_heading(struct ranking ranking, struct arena *arena)
{
    struct heading heading = {true, true, true, .one_baseline_each = true};
    const struct effect *first = ranking.list[0];

    FOR_EACH (at, ranking) {
        const struct pair *pair = (*at)->pair;
        const char *known = properties_get(heading.baselines, pair->factor.name);

        heading.one_job &= pair->factor.kind == FACTOR_JOB ||
                           text_equal(batch_of(*at)->job->name, batch_of(first)->job->name);
        heading.one_operation &= batch_of(*at)->operation == batch_of(first)->operation;
        heading.one_metric &= (*at)->metric == first->metric;
        heading.one_baseline_each &= !known || text_equal(known, pair->baseline.level);
        properties_set(&heading.baselines, pair->factor.name, pair->baseline.level, arena);
        if (!known)
            properties_set(&heading.names, pair->factor.name, effect_factor_name(*at), arena);
    }
    return heading;
}

static const char *spell_heading(struct heading heading, const struct effect *first,
                                 struct arena *arena)
{
    struct text line = {0};

    if (heading.one_metric && heading.one_operation && effect_operation(first) &&
        effect_operation(first) != &operations[DIR_MIXED] &&
        !text_starts_with(first->metric->words, "the "))
        text_printf(&line, "%s ", batch_of(first)->operation->name);
    text_printf(&line, "%s", heading.one_metric ? first->metric->words : "");
    for (size_t i = 0; heading.one_baseline_each && i < heading.baselines.count; i++) {
        const struct property *one = &heading.baselines.list[i];

        text_printf(&line, "%s%s%s%s%s",
                    !line.length                            ? ""
                    : i && i + 1 == heading.baselines.count ? " and "
                                                            : ", ",
                    i ? "" : "against ", properties_get(heading.names, one->name),
                    text_equal(one->name, factor_names[FACTOR_RUN]) ? " " : "=", one->value);
    }
    if (!line.length) {
        text_free(&line);
        return NULL;
    }
    if (!isdigit((unsigned char)line.data[1])) /* as in p99 */
        line.data[0] = (char)toupper((unsigned char)line.data[0]);
    text_printf(&line, ":");
    return text_finish(&line, arena);
}

/* "2.91 → 2.10 GiB/s" */
static const char *spell_figures(const struct effect *effect, struct arena *arena)
{
    char *from = spell_figure(effect->baseline_value, unit_of(effect->metric), arena),
         *unit = strchr(from, ' ');
    const char *to = spell_figure(effect->value, unit_of(effect->metric), arena);

    if (unit && text_equal(unit, strchr(to, ' ')) && !strchr(unit + 1, ' '))
        *unit = '\0';
    return arena_printf(arena, "%s → %s", from, to);
}

static struct effect_line spell_line(struct heading heading, const struct effect *effect,
                                     const struct effects *all, struct arena *arena)
{
    const struct batch *batch = batch_of(effect);
    const char *level = effect_spell_level(effect, arena);

    if (!heading.one_baseline_each)
        level = arena_printf(arena, "%s, against %s", level, effect->pair->baseline.level);
    return (struct effect_line){
        effect,
        .job = heading.one_job ? NULL : batch->job->name,
        .operation =
            heading.one_operation || !effect_operation(effect) ? NULL : batch->operation->name,
        .metric = heading.one_metric ? NULL : effect->metric->words,
        .level = level,
        .answer = effect_spell_answer(effect, all, arena),
        .scope = effect_spell_scope(effect, arena),
        .figures = spell_figures(effect, arena),
    };
}

struct effect_lines effects_spell_lines(const struct effects *effects, struct ranking ranking,
                                        struct arena *arena)
{
    struct heading heading = find_heading(ranking, arena);
    struct effect_lines lines = {.heading = spell_heading(heading, ranking.list[0], arena)};

    FOR_EACH (effect, ranking)
        *ARENA_PUSH(arena, lines.list, lines.count) = spell_line(heading, *effect, effects, arena);
    return lines;
}

/* A line leaves out what it has in common with the one `before`, which may be NULL. */
static void add_line(struct table *table, const struct effect_line *line,
                     const struct effect_line *before)
{
    const struct batch *batch = batch_of(line->effect);
    bool same_subject = before && before->effect->metric == line->effect->metric &&
                        batch_of(before->effect)->operation == batch->operation &&
                        text_equal(batch_of(before->effect)->job->name, batch->job->name);
    bool same_level = same_subject && text_equal(before->level, line->level);

    table_add(table,
              CELLS(cell_text(NULL, "job", same_subject ? NULL : line->job),
                    cell_text(NULL, "op", same_subject ? NULL : line->operation),
                    cell_text(NULL, "metric", same_subject ? NULL : line->metric),
                    cell_text(NULL, "level", same_level ? NULL : line->level),
                    cell_text(NULL, "effect", line->answer), cell_text(NULL, "where", line->scope),
                    cell_text(NULL, "figures", line->figures)));
}

const char *effects_spell_the_rest(const struct effects *effects, struct ranking told,
                                   struct arena *arena)
{
    size_t counts[VERDICT_DIFFERS] = {0};

    FOR_EACH (effect, *effects)
        counts[effect->is_cleared ? VERDICT_SAME : effect->answer.verdict]++;
    FOR_EACH (effect, told)
        counts[(*effect)->is_cleared ? VERDICT_SAME : (*effect)->answer.verdict]--;
    return arena_printf(arena, "And %zu more: %zu %s, %zu %s and %zu open.",
                        effects->count - told.count, counts[VERDICT_BETTER] + counts[VERDICT_WORSE],
                        effects->is_gate ? "worse" : "different", counts[VERDICT_SAME],
                        effects->is_gate ? "cleared" : "the same", counts[VERDICT_INCONCLUSIVE]);
}

void effects_print(const struct format *format, const struct dataset *dataset,
                   const struct effects *effects, size_t most)
{
    struct table table = {format, .spaced = true, .is_bare = true, .expendable = "figures"};
    const char *question = dataset->runs.list[dataset->runs.count - 1].inquiry.question;
    struct arena arena = {0};
    struct ranking ranking =
        effects_rank(effects, question, format->for_people ? most : SIZE_MAX, &arena);

    if (!format->for_people) {
        print_rows(format, ranking, effects);
    } else if (ranking.count) {
        struct effect_lines lines = effects_spell_lines(effects, ranking, &arena);

        if (lines.heading)
            prose_paragraph(format, true, lines.heading);
        table.spaced = format->is_markdown || !lines.heading;
        FOR_EACH (line, lines)
            add_line(&table, line, line > lines.list ? line - 1 : NULL);
        table_end(&table);
    }
    if (ranking.count < effects->count && most > MOST_LINES_OF_ANSWER)
        prose_line(format, "%s --format csv lists them all.",
                   effects_spell_the_rest(effects, ranking, &arena));
    else if (ranking.count < effects->count)
        prose_line(format, "%s `%s` lists them.", effects_spell_the_rest(effects, ranking, &arena),
                   advice_command(effects->is_gate ? "compare" : "effects", dataset->runs.list, "",
                                  &arena));
    arena_free(&arena);
}

static const char *spell_dependence(const struct dependence *one, bool with_metric,
                                    struct arena *arena)
{
    const struct batch *batch = one->pair->other.batches.list[0];

    return arena_printf(
        arena, "%s%s depends on %s: its ratio is %.2f times as large at %s as at %s (%s).",
        with_metric ? arena_printf(arena, "For the %s of %s (%s), the effect of ",
                                   one->metric->words, batch->job->name, batch->operation->name)
                    : "The effect of ",
        effect_spell_level(&(struct effect){.pair = one->pair}, arena), one->on.name,
        one->answer.ratio, one->on.value, one->against ? one->against : "the others",
        effect_spell_limits(one->answer.limits, arena));
}

void effects_print_dependences(const struct format *format, const struct effects *effects)
{
    struct arena arena = {0};
    bool with_metric = false, has_machines = false;
    size_t real = effects->dependences.count;

    FOR_EACH (effect, *effects)
        with_metric |= effect->metric != effects->list->metric ||
                       batch_of(effect)->operation != batch_of(effects->list)->operation ||
                       !text_equal(batch_of(effect)->job->name, batch_of(effects->list)->job->name);
    FOR_EACH (effect, *effects)
        has_machines |= effect->machines > 1 || effect->machine;
    for (size_t i = 0; i < MIN(real, MOST_DEPENDENCES); i++)
        prose_paragraph(format, !i || format->is_markdown,
                        spell_dependence(&effects->dependences.list[i], with_metric, &arena));
    if (real > MOST_DEPENDENCES)
        prose_line(format, "There are %zu more like that.", real - MOST_DEPENDENCES);
    if (effects->unproven)
        prose_paragraph(format, !real || format->is_markdown,
                        arena_printf(&arena,
                                     "No %seffect is shown to depend on another factor%s (%s).",
                                     real ? "other " : "", has_machines ? " or on the machine" : "",
                                     effect_spell_limits(effects->unproven_limits, &arena)));
    arena_free(&arena);
}
