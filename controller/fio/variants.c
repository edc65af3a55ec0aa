#include "controller/fio/variants.h"

#include <string.h>

#include "controller/plan/options.h"

/* The jobs of one name. */
struct namesake {
    const char *name;
    json_t *first_options;
    const char **axes;
    size_t axis_count;
};

struct sweep {
    struct namesake *list;
    size_t count;
    struct arena arena;
};

static struct namesake *namesake_of(struct sweep *sweep, const json_t *job)
{
    struct namesake *added;

    for (size_t i = 0; i < sweep->count; i++)
        if (!strcmp(sweep->list[i].name, row_text(job, "name")))
            return &sweep->list[i];
    added = ARENA_PUSH(&sweep->arena, sweep->list, sweep->count);
    added->name = row_text(job, "name");
    added->first_options = json_object_get(job, "options");
    return added;
}

static bool has_axis(const struct namesake *namesake, const char *axis)
{
    for (size_t i = 0; i < namesake->axis_count; i++)
        if (!strcmp(namesake->axes[i], axis))
            return true;
    return false;
}

static void add_differences(struct namesake *namesake, json_t *own, const json_t *other,
                            struct arena *arena)
{
    for (void *at = json_object_iter(own); at; at = json_object_iter_next(own, at)) {
        const char *name = json_object_iter_key(at);

        if (!json_equal(json_object_iter_value(at), json_object_get(other, name)) &&
            !has_axis(namesake, name))
            *ARENA_PUSH(arena, namesake->axes, namesake->axis_count) = name;
    }
}

static void find_axes(struct sweep *sweep, json_t *trial)
{
    const json_t *jobs = json_object_get(trial, "jobs");

    for (size_t i = 0; i < json_array_size(jobs); i++) {
        struct namesake *namesake = namesake_of(sweep, json_array_get(jobs, i));
        json_t *own = json_object_get(json_array_get(jobs, i), "options");

        add_differences(namesake, own, namesake->first_options, &sweep->arena);
        add_differences(namesake, namesake->first_options, own, &sweep->arena);
    }
}

static const char *level_of(const json_t *job, const char *axis)
{
    const char *given = row_text(json_object_get(job, "options"), axis);
    const struct option *option = option_find(axis);

    return *given ? given : option && option->fallback ? option->fallback : "unset";
}

/* It takes over the levels. */
static void label(json_t *row, json_t *levels, struct arena *arena)
{
    json_t *sorted = json_loads(row_dump(levels, arena), 0, NULL);
    struct text variant = {0};

    for (void *at = json_object_iter(sorted); at; at = json_object_iter_next(sorted, at))
        text_printf(&variant, "%s%s=%s", variant.length ? " " : "", json_object_iter_key(at),
                    json_string_value(json_object_iter_value(at)));
    json_object_set_new(row, "levels", sorted);
    json_object_set_new(row, "variant", json_string(text_string(&variant)));
    text_free(&variant);
    json_decref(levels);
}

/* `owners` has, for each axis of the trial, the first job that it is of. */
static void label_job(struct sweep *sweep, json_t *job, json_t *owners)
{
    const struct namesake *namesake = namesake_of(sweep, job);
    json_t *levels = json_object();

    for (void *at = json_object_iter(owners); at; at = json_object_iter_next(owners, at)) {
        const char *axis = json_object_iter_key(at);
        const json_t *owner = has_axis(namesake, axis) ? job : json_object_iter_value(at);

        json_object_set_new(
            levels,
            owner == job ? axis
                         : arena_printf(&sweep->arena, "%s.%s", row_text(owner, "name"), axis),
            json_string(level_of(owner, axis)));
    }
    label(job, levels, &sweep->arena);
}

static void label_trial(struct sweep *sweep, json_t *trial)
{
    const json_t *jobs = json_object_get(trial, "jobs");
    json_t *owners = json_object(), *levels = json_object();

    for (size_t i = json_array_size(jobs); i--;) {
        json_t *job = json_array_get(jobs, i);
        const struct namesake *namesake = namesake_of(sweep, job);

        for (size_t a = 0; a < namesake->axis_count; a++) {
            json_object_set(owners, namesake->axes[a], job);
            json_object_set_new(levels, namesake->axes[a],
                                json_string(level_of(job, namesake->axes[a])));
        }
    }
    for (size_t i = 0; i < json_array_size(jobs); i++)
        label_job(sweep, json_array_get(jobs, i), owners);
    label(trial, levels, &sweep->arena);
    json_decref(owners);
}

static void each_trial(struct sweep *sweep, const json_t *reports,
                       void (*visit)(struct sweep *sweep, json_t *trial))
{
    for (size_t i = 0; i < json_array_size(reports); i++) {
        const json_t *trials = json_object_get(json_array_get(reports, i), "trials");

        for (size_t t = 0; t < json_array_size(trials); t++)
            visit(sweep, json_array_get(trials, t));
    }
}

void fio_variants_find(const json_t *reports)
{
    struct sweep sweep = {0};

    each_trial(&sweep, reports, find_axes);
    each_trial(&sweep, reports, label_trial);
    arena_free(&sweep.arena);
}
