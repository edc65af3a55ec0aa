#include "controller/answers/question.h"

#include <string.h>

#include "controller/output/console.h"
#include "controller/store/gather.h"

#define MOST_LEVELS_LISTED 12
#define DEFAULT_MARGIN 0.05

int question_read_metrics(struct question *question, struct invocation *call, struct error *err)
{
    struct words given = invocation_values(call, "metric");
    struct metric *metrics = NULL;
    size_t count = 0;

    *question = (struct question){0};
    if (!given.count)
        *ARENA_PUSH(&call->arena, given.list, given.count) = DEFAULT_METRIC;
    for (size_t i = 0; i < given.count; i++) {
        char *rest = arena_strdup(&call->arena, given.list[i]);

        for (char *word; (word = strsep(&rest, ","));) {
            const struct metric *metric = metric_find(text_trim(word), err);
            size_t at = 0;

            if (!metric)
                return -1;
            while (at < count && metrics[at].name != metric->name)
                at++;
            if (at == count)
                *ARENA_PUSH(&call->arena, metrics, count) = *metric;
        }
    }
    question->dataset.metrics = metrics;
    question->dataset.metric_count = question->metric_count = count;
    question->margin = DEFAULT_MARGIN;
    return invocation_percent(call, "margin", &question->margin, err);
}

static int read_conditions(struct question *question, struct invocation *call, struct error *err)
{
    struct words given = invocation_values(call, "where");

    for (size_t i = 0; i < given.count; i++) {
        char *level = arena_strdup(&call->arena, given.list[i]), *key = strsep(&level, "=");
        struct factor factor;

        if (!level)
            return fail(err, "--where %s: write it as KEY=VALUE", key);
        if (factor_resolve(text_trim(key), question->known, &factor, err))
            return fail_at(err, "%s", "--where");
        conditions_allow(&question->conditions, factor,
                         factor_spell_level(factor, level, &call->arena), &call->arena);
    }
    return 0;
}

int question_gather(struct question *question, struct invocation *call, struct store *store,
                    const struct selection *runs, struct error *err)
{
    question->known = gather_key_names(store, runs->ids, err);
    if (!question->known || read_conditions(question, call, err) ||
        gather_dataset(store, runs->ids, question->conditions, question->with_gaps,
                       &question->dataset, err))
        return -1;
    if (!question->dataset.count && !question->dataset.gap_count && question->conditions.count)
        return fail(err, "no result meets every --where; `iolab show` has what there is");
    if (question->conditions.count && question->with_gaps)
        question->trials = dataset_trial_ids(&question->dataset, &call->arena);
    return 0;
}

/* An object whose keys are the factor's levels, in order. */
static json_t *levels_of(const struct dataset *dataset, struct factor factor)
{
    json_t *levels = json_object();

    for (size_t i = 0; i < dataset->count; i++)
        if (factor_level(factor, &dataset->batches[i]))
            json_object_set_new(levels, factor_level(factor, &dataset->batches[i]), json_true());
    return levels;
}

static void list_levels(const struct dataset *dataset, struct factor factor, struct text *out)
{
    json_t *levels = levels_of(dataset, factor);
    size_t count = 0;

    text_printf(out, "%s%s has %s", out->length ? "; " : "", factor.name,
                json_object_size(levels) > 1 ? ""
                : json_object_size(levels)   ? "only "
                                             : "no level");
    for (void *at = json_object_iter(levels); at && count <= MOST_LEVELS_LISTED;
         at = json_object_iter_next(levels, at), count++)
        text_printf(out, "%s%s", count ? ", " : "",
                    count < MOST_LEVELS_LISTED ? json_object_iter_key(at) : "...");
    json_decref(levels);
}

struct factors {
    struct factor *list;
    size_t count;
};

static int choose_factors(const struct question *question, struct invocation *call,
                          const struct selection *runs, struct factors *factors, struct error *err)
{
    json_t *axes = json_object_get(question->known, "axes");
    const char *name = invocation_value(call, "by");

    if (!name && runs->count == 1 && json_object_size(axes)) {
        for (void *at = json_object_iter(axes); at; at = json_object_iter_next(axes, at))
            *ARENA_PUSH(&call->arena, factors->list, factors->count) =
                (struct factor){KEY_OPTION, json_object_iter_key(at)};
        return 0;
    }
    name = name ? name : runs->count > 1 ? "run" : "machine";
    if (factor_resolve(name, question->known,
                       ARENA_PUSH(&call->arena, factors->list, factors->count), err))
        return fail_at(err, "%s", "--by");
    return 0;
}

static bool is_of_whole_jobs(const struct question *question)
{
    for (size_t i = 0; i < question->metric_count; i++)
        if (!question->dataset.metrics[i].of_job)
            return false;
    return true;
}

/* Of several factors, --baseline is for those that have that level. Returns whether this has. */
static bool pair_by(struct question *question, struct invocation *call, struct factor factor)
{
    const char *typed = invocation_value(call, "baseline");
    const char *level = typed ? factor_spell_level(factor, typed, &call->arena) : NULL;
    json_t *levels = levels_of(&question->dataset, factor);
    bool has_it = level && json_object_get(levels, level);

    json_decref(levels);
    pairs_add(&question->pairs, &question->dataset, factor, has_it ? level : NULL,
              is_of_whole_jobs(question), &call->arena);
    return has_it;
}

int question_pair(struct question *question, struct invocation *call, const struct selection *runs,
                  struct error *err)
{
    const char *baseline = invocation_value(call, "baseline");
    struct factors factors = {0};
    struct text levels = {0};
    bool baseline_met = false;
    int status = 0;

    if (choose_factors(question, call, runs, &factors, err))
        return -1;
    for (size_t i = 0; i < factors.count; i++) {
        baseline_met |= pair_by(question, call, factors.list[i]);
        list_levels(&question->dataset, factors.list[i], &levels);
    }
    /* A sweep may be left with one level: the others are unsupported, or ruled out by --where. */
    if (!question->pairs.count && !invocation_value(call, "by") && factors.count &&
        factors.list->kind == KEY_OPTION)
        baseline_met |= pair_by(question, call, (struct factor){KEY_MACHINE, "machine"});
    if (baseline && !baseline_met && question->dataset.count)
        status = fail(err, "--baseline: no result has the level %s; %s", baseline, levels.data);
    else if (!question->dataset.count && !question->unasked)
        console_say("Nothing to compare: no trial gave a result; `iolab show` says why.");
    else if (!question->pairs.count && !question->unasked)
        console_say("Nothing to compare, with all else held fixed: %s. Name several runs, or "
                    "another factor with --by.",
                    levels.data);
    text_free(&levels);
    return status;
}

void question_free(struct question *question)
{
    json_decref(question->known);
    dataset_free(&question->dataset);
}
