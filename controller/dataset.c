#include "controller/dataset.h"

#include <stdlib.h>
#include <string.h>

#include "controller/plan/options.h"
#include "controller/plan/suggest.h"

bool run_is_ours(const json_t *run)
{
    return !strcmp(row_text(run, "tool"), "iolab");
}

void dataset_free(struct dataset *dataset)
{
    json_decref(dataset->kept);
    arena_free(&dataset->arena);
    *dataset = (struct dataset){0};
}

char *dataset_trial_ids(const struct dataset *dataset, struct arena *arena)
{
    struct text ids = {0};

    for (size_t b = 0; b < dataset->count + dataset->gap_count; b++) {
        const struct batch *batch =
            b < dataset->count ? &dataset->batches[b] : &dataset->gaps[b - dataset->count].batch;

        for (size_t t = 0; t < batch->count; t++)
            text_printf(&ids, "%c%lld", ids.length ? ',' : '[', (long long)batch->trial_ids[t]);
    }
    text_printf(&ids, ids.length ? "]" : "[]");
    return text_finish(&ids, arena);
}

static const struct factor own_keys[] = {
    {KEY_MACHINE, "machine"}, {KEY_TARGET, "target"},  {KEY_DIRECTION, "direction"},
    {KEY_OF_RUN, "run"},      {KEY_OF_RUN, "plan"},    {KEY_OF_RUN, "tool"},
    {KEY_OF_JOB, "job"},      {KEY_OF_JOB, "variant"}, {KEY_OF_JOB, "case_key"},
};

static bool find_in(json_t *known, const char *set, enum key_kind kind, const char *name,
                    struct factor *factor)
{
    *factor = (struct factor){kind, name};
    return json_object_get(json_object_get(known, set), name) != NULL;
}

static int unknown_key(const char *name, json_t *known, struct error *err)
{
    struct suggestion suggestion = {.typed = name};

    for (size_t i = 0; i < COUNT_OF(own_keys); i++)
        suggestion_offer(&suggestion, own_keys[i].name);
    for (void *set = json_object_iter(known); set; set = json_object_iter_next(known, set)) {
        json_t *names = json_object_iter_value(set);

        for (void *at = json_object_iter(names); at; at = json_object_iter_next(names, at))
            suggestion_offer(&suggestion, json_object_iter_key(at));
    }
    for (size_t i = 0; i < option_count; i++)
        suggestion_offer(&suggestion, options[i].name);
    return fail(err, "'%s' is no option, label or fact of these runs; %s", name,
                suggestion_or(&suggestion, "try machine, run, job, arch or kernel"));
}

/* A label outranks an option or a fact of its name, since someone chose it. */
int factor_resolve(const char *name, json_t *known, struct factor *factor, struct error *err)
{
    const struct option *option = option_find(name);

    for (size_t i = 0; i < COUNT_OF(own_keys); i++) {
        *factor = own_keys[i];
        if (words_find(factor->name, strcmp(name, "run_id") ? name : "run") >= 0)
            return 0;
    }
    if (find_in(known, "labels", KEY_LABEL, name, factor) &&
        find_in(known, "facts", KEY_LABEL_OR_FACT, name, factor))
        return 0;
    if (find_in(known, "labels", KEY_LABEL, name, factor) ||
        find_in(known, "axes", KEY_OPTION, option ? option->name : name, factor))
        return 0;
    if (option && (option->stands_for || option->traits & NO_SWEEP))
        return fail(err, "%s is not kept with a job; use %s", name,
                    option->stands_for ? option->stands_for : "job, or a label");
    if (option || find_in(known, "facts", KEY_FACT, name, factor) ||
        (text_starts_with(name, "label.") &&
         find_in(known, "labels", KEY_LABEL, name + strlen("label."), factor)) ||
        (text_starts_with(name, "fact.") &&
         find_in(known, "facts", KEY_FACT, name + strlen("fact."), factor)))
        return 0;
    return unknown_key(name, known, err);
}

static const char *member(const json_t *row, const char *object, const char *key)
{
    return json_string_value(json_object_get(object ? json_object_get(row, object) : row, key));
}

bool factor_is_swept(struct factor factor, const struct batch *batch)
{
    return factor.kind == KEY_OPTION && member(batch->job, "axes", factor.name);
}

const char *factor_axis_name(struct factor factor, const struct batch *batch)
{
    json_t *levels = json_object_get(batch->job, "levels");

    for (void *at = json_object_iter(levels); at; at = json_object_iter_next(levels, at)) {
        const char *name = json_object_iter_key(at), *dot = strrchr(name, '.');

        if (!strcmp(name, factor.name) ||
            (dot && !strcmp(dot + 1, factor.name) && !member(batch->job, "axes", name)))
            return name;
    }
    return NULL;
}

static const char *option_level(struct factor factor, const struct batch *batch)
{
    const char *name = factor.name, *level = member(batch->job, "axes", name);
    const struct option *option;

    if (level)
        return factor_axis_name(factor, batch) ? level : NULL;
    level = member(batch->job, "options", name);
    option = level ? NULL : option_find(name);
    if (option && !option->stands_for)
        return option->fallback ? option->fallback : "unset";
    return level;
}

const char *factor_level(struct factor factor, const struct batch *batch)
{
    const char *label;

    switch (factor.kind) {
    case KEY_MACHINE:
        return batch->machine;
    case KEY_TARGET:
        return batch->target;
    case KEY_DIRECTION:
        return batch->direction;
    case KEY_OF_RUN:
        return member(batch->run, NULL, factor.name);
    case KEY_OF_JOB:
        return member(batch->job, NULL, factor.name);
    case KEY_LABEL:
        return member(batch->run, "labels", factor.name);
    case KEY_LABEL_OR_FACT:
        label = member(batch->run, "labels", factor.name);
        return label ? label : member(batch->facts, NULL, factor.name);
    case KEY_OPTION:
        return option_level(factor, batch);
    default:
        return member(batch->facts, NULL, factor.name);
    }
}

const char *factor_spell_level(struct factor factor, const char *typed, struct arena *arena)
{
    const char *dot = strrchr(factor.name, '.'), *note;
    const struct option *option = option_find(dot ? dot + 1 : factor.name);
    struct machine_sizes machine = own_machine_sizes();
    struct error ignored;
    struct value value;

    if (factor.kind != KEY_OPTION || !option ||
        value_read(option, typed, &machine, arena, &value, &note, &ignored))
        return typed;
    return value.text;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool allows(const struct condition *condition, const char *level)
{
    return level && bsearch(&level, condition->levels, condition->count, sizeof level, by_text);
}

void conditions_allow(struct conditions *conditions, struct factor key, const char *level,
                      struct arena *arena)
{
    struct condition *condition = conditions->list;
    size_t at;

    while (condition < conditions->list + conditions->count &&
           (condition->key.kind != key.kind || strcmp(condition->key.name, key.name) != 0))
        condition++;
    if (condition == conditions->list + conditions->count)
        (condition = ARENA_PUSH(arena, conditions->list, conditions->count))->key = key;
    else if (allows(condition, level))
        return;
    (void)ARENA_PUSH(arena, condition->levels, condition->count);
    for (at = condition->count - 1; at && strcmp(condition->levels[at - 1], level) > 0; at--)
        condition->levels[at] = condition->levels[at - 1];
    condition->levels[at] = level;
}

bool conditions_hold(struct conditions conditions, unsigned kinds, const struct batch *batch)
{
    for (const struct condition *one = conditions.list; one < conditions.list + conditions.count;
         one++)
        if (kinds >> one->key.kind & 1 && !allows(one, factor_level(one->key, batch)))
            return false;
    return true;
}
