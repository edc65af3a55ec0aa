#include "controller/cli/question.h"

#include <string.h>
#include <strings.h>

#include "common/suggest.h"
#include "controller/analysis/pairs.h"
#include "controller/output/text/comparison.h"

void question_take_defaults(struct invocation *call, const struct inquiry *inquiry, bool is_alone)
{
    invocation_default(call, "margin", inquiry->margin);
    if (inquiry->is_builtin && !call->asks_for_effects)
        return;
    if (inquiry->metrics.count)
        invocation_default(call, "metric", spell_list(inquiry->metrics, ",", &call->arena));
    if (is_alone && !invocation_value(call, "by")) {
        invocation_default(call, "by", inquiry->by);
        invocation_default(call, "baseline", inquiry->baseline);
    }
}

/* Programs that are all stopped after a set time have nothing to go by but their captures. */
static void add_default_metrics(struct dataset *dataset, bool for_effects)
{
    const struct job_kinds *kinds = &dataset->kinds;
    bool goes_by_io = kinds->has_io || !kinds->has_programs;

    if (kinds->has_timed_programs)
        dataset_column(dataset, program_duration);
    if (goes_by_io && for_effects)
        dataset_column(dataset, sync_latency);
    if (kinds->names_files)
        dataset_column(dataset, file_rate);
    if (goes_by_io)
        dataset_column(dataset, metrics[METRIC_BYTES_PER_S]);
    for (size_t i = 0; !goes_by_io && !kinds->has_timed_programs && i < kinds->captures.count; i++)
        dataset_column(dataset, metric_of_capture(kinds->captures.list[i]));
    if (!dataset->metric_count)
        dataset_column(dataset, metrics[METRIC_CPU_PER_OP]);
}

int question_read_metrics(struct question *question, struct error *err)
{
    struct words given = invocation_values(question->call, "metric");

    FOR_EACH (list, given) {
        char *rest = arena_strdup(&question->dataset.arena, *list);

        for (char *word; (word = strsep(&rest, ","));) {
            struct metric metric;

            if (metric_find(text_trim(word), &question->dataset.kinds, &metric, err))
                return fail_at(err, "%s", "--metric");
            dataset_column(&question->dataset, metric);
        }
    }
    if (!given.count)
        add_default_metrics(&question->dataset, question->call->asks_for_effects);
    question->metric_count = question->dataset.metric_count;
    question->margin = DEFAULT_MARGIN;
    return invocation_percent(question->call, "margin", &question->margin, err);
}

static bool has(struct words names, const char *name)
{
    return names_find(names.list, names.count, name) >= 0;
}

static int unknown_factor(const struct factor_names *names, const char *name, struct error *err)
{
    const struct words *sets[] = {&names->labels, &names->axes, &names->facts};
    struct suggestion suggestion = {.typed = name};

    for (enum factor_kind kind = 0; kind < FACTOR_KINDS; kind++)
        if (factor_names[kind])
            suggestion_offer(&suggestion, factor_names[kind]);
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        FOR_EACH (known, *sets[i])
            suggestion_offer(&suggestion, *known);
    for (size_t i = 0; i < option_count; i++)
        suggestion_offer(&suggestion, options[i].name);
    return fail(err, "'%s' is no option, label or fact of these runs; %s", name,
                suggestion_or(&suggestion, "try machine, run, job, arch or kernel"));
}

/* A column of a CSV file is that column, whatever else its name may stand for. */
static bool find_column(const struct question *question, const char *typed, struct factor *factor)
{
    const struct factor_names *names = &question->names;

    FOR_EACH (name, names->columns) {
        if (strcasecmp(*name, typed) != 0)
            continue;
        if (has(names->axes, *name))
            *factor = factor_of_option(&question->dataset, *name);
        else if (!has(names->labels, *name))
            *factor = (struct factor){FACTOR_FACT, .name = *name};
        else
            *factor = (struct factor){
                has(names->facts, *name) ? FACTOR_LABEL_OR_FACT : FACTOR_LABEL, .name = *name};
        return true;
    }
    return false;
}

/* A label outranks an option or a fact of its name, since someone chose it. */
static int find_factor(struct question *question, const char *name, struct factor *factor,
                       struct error *err)
{
    const struct factor_names *names = &question->names;
    const struct option *option = option_find(name);
    const char *dot = strchr(name, '.');

    if (find_column(question, name, factor))
        return 0;
    for (enum factor_kind kind = 0; kind < FACTOR_KINDS; kind++) {
        *factor = factor_of_kind(kind);
        if (factor->name && !strcasecmp(factor->name, strcmp(name, "run_id") ? name : "run"))
            return 0;
    }
    if (has(names->labels, name))
        *factor = (struct factor){has(names->facts, name) ? FACTOR_LABEL_OR_FACT : FACTOR_LABEL,
                                  .name = name};
    else if (option && (option->stands_for || option->traits & NO_SWEEP) &&
             !has(names->axes, option->name))
        return fail(err, "%s is not kept with a job; use %s", name,
                    option->stands_for ? option->stands_for : "job, or a label");
    else if (option || has(names->axes, name))
        *factor =
            factor_of_option(&question->dataset,
                             option ? option_spell(option, name, &question->dataset.arena) : name);
    else if (has(names->facts, name))
        *factor = (struct factor){FACTOR_FACT, .name = name};
    else if (text_starts_with(name, "label.") && has(names->labels, dot + 1))
        *factor = (struct factor){FACTOR_LABEL, .name = dot + 1};
    else if (text_starts_with(name, "fact.") && has(names->facts, dot + 1))
        *factor = (struct factor){FACTOR_FACT, .name = dot + 1};
    else
        return unknown_factor(names, name, err);
    return 0;
}

const struct option *question_option_of_axis(const char *axis)
{
    const struct option *option = option_find(axis);
    const char *dot = strchr(axis, '.');

    return option || !dot ? option : question_option_of_axis(dot + 1);
}

/* An option's level is stored in one spelling: 4k for 4096. A column's is as its file has it. */
static const char *spell_level(struct question *question, struct factor factor, const char *typed)
{
    struct arena *arena = &question->dataset.arena;
    const char *note;
    const struct option *option = question_option_of_axis(factor.name);
    struct machine_sizes machine = own_machine_sizes();
    struct error ignored;
    struct value value;

    if (factor.kind != FACTOR_OPTION || !option || has(question->names.columns, factor.name) ||
        value_read(option, typed, &machine, arena, &value, &note, &ignored))
        return typed;
    return value.text;
}

int question_read_conditions(struct question *question, struct error *err)
{
    struct words given = invocation_values(question->call, "where");
    struct arena *arena = &question->dataset.arena;

    FOR_EACH (text, given) {
        char *level = arena_strdup(arena, *text), *key = strsep(&level, "=");
        struct factor factor;

        if (!level)
            return fail(err, "--where %s: write it as KEY=VALUE", key);
        if (find_factor(question, text_trim(key), &factor, err))
            return fail_at(err, "%s", "--where");
        conditions_allow(&question->conditions, factor, spell_level(question, factor, level),
                         arena);
    }
    return 0;
}

/* Of several factors, --baseline is for those that have that level. Returns whether this has. */
static bool pair_by(struct question *question, struct factor factor, struct pairs *pairs,
                    struct text *spelt)
{
    struct dataset *dataset = &question->dataset;
    const char *typed =
        question->pool ? question->pool : invocation_value(question->call, "baseline");
    const char *level = typed ? spell_level(question, factor, typed) : NULL;
    struct words levels = factor_levels(factor, dataset, &dataset->arena);
    bool steps = text_equal(typed, PREVIOUS_LEVEL) && pairs_can_order(factor, levels);
    bool has_it = steps || (level && has(levels, level)), whole_jobs = true;

    for (size_t i = 0; i < question->metric_count; i++)
        whole_jobs &= dataset->metrics[i].of_job;
    pairs_add(pairs, dataset, factor, has_it ? level : NULL, whole_jobs, &dataset->arena);
    if (spelt)
        comparison_spell_levels(factor, levels, spelt);
    return has_it;
}

int question_pair(struct question *question, struct pairs *pairs, const char **levels,
                  struct error *err)
{
    const char *by = invocation_value(question->call, "by");
    const char *baseline = invocation_value(question->call, "baseline");
    struct dataset *dataset = &question->dataset;
    struct factor factor = factor_of_kind(dataset->runs.count > 1 ? FACTOR_RUN : FACTOR_MACHINE);
    bool of_all = !by && !question->pool && question->call->asks_for_effects;
    bool by_axes = (of_all || (!by && dataset->runs.count == 1)) && question->names.axes.count;
    bool baseline_met = false;
    struct text spelt = {0};

    if (by && find_factor(question, by, &factor, err))
        return fail_at(err, "%s", "--by");
    for (size_t i = 0; by_axes && i < question->names.axes.count; i++)
        baseline_met |= pair_by(question, factor_of_option(dataset, question->names.axes.list[i]),
                                pairs, &spelt);
    for (size_t i = 0; of_all && i < question->names.labels.count; i++) {
        struct factor label = {FACTOR_LABEL, .name = question->names.labels.list[i]};

        /* One that is another in each of many runs, as a date is, only names them. */
        if (factor_levels(label, dataset, &dataset->arena).count < MAX(dataset->runs.count, 3))
            baseline_met |= pair_by(question, label, pairs, NULL);
    }
    /* A sweep may be left with one level: the others are unsupported, or ruled out by --where. */
    if (!pairs->count)
        baseline_met |= pair_by(question, factor, pairs, by_axes ? NULL : &spelt);
    question->factor = factor;
    *levels = text_finish(&spelt, &dataset->arena);
    /* --where may leave out a plan's own baseline, and a flag may undo a built-in plan's sweep. */
    if ((question->conditions.count && !question->has_given_baseline) ||
        (dataset->runs.count == 1 && dataset->runs.list->inquiry.is_builtin &&
         text_equal(baseline, dataset->runs.list->inquiry.baseline)))
        return 0;
    if (text_equal(baseline, PREVIOUS_LEVEL) && !baseline_met && dataset->count)
        return fail(err, "--baseline %s needs levels that are numbers, and %s; name one of those",
                    baseline, *levels);
    if (baseline && !baseline_met && dataset->count)
        return fail(err, "--baseline: no result has the level %s; %s", baseline, *levels);
    return 0;
}
