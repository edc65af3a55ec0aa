#include "controller/analysis/differences.h"

#include <string.h>

#include "controller/plan/options.h"

#define MOST_VALUES_SPELT 3
#define UNSET "unset"
#define WEIGHTY_FACTS "kernel arch os cpu filesystem device_model"
#define NAMING_FACTS "hostname path mount_point device"

/* An object whose keys are the side's values. */
static json_t *values_of(struct side side, struct factor key)
{
    json_t *values = json_object();

    for (size_t i = 0; i < side.count; i++) {
        const char *value = factor_level(key, side.batches[i]);

        json_object_set_new(values, value ? value : UNSET, json_true());
    }
    return values;
}

static const char *spell_values(json_t *values, struct arena *arena)
{
    struct text text = {0};
    size_t count = 0;

    for (void *at = json_object_iter(values); at && count <= MOST_VALUES_SPELT;
         at = json_object_iter_next(values, at), count++)
        text_join(&text, " or ", count < MOST_VALUES_SPELT ? json_object_iter_key(at) : "others");
    return text_finish(&text, arena);
}

const char *differences_within(struct side side, struct factor key, struct arena *arena)
{
    json_t *values = values_of(side, key);
    const char *spelt = json_object_size(values) > 1 ? spell_values(values, arena) : NULL;

    json_decref(values);
    return spelt;
}

static void compare_key(struct differences *found, const struct side *sides, struct factor key,
                        struct arena *arena)
{
    json_t *before = values_of(sides[0], key), *after = values_of(sides[1], key);
    bool differs = MIN(json_object_size(before), json_object_size(after)) == 1;

    for (void *at = json_object_iter(before); at; at = json_object_iter_next(before, at))
        differs &= !json_object_get(after, json_object_iter_key(at));
    if (differs)
        *ARENA_PUSH(arena, found->list, found->count) =
            (struct difference){key.kind, arena_strdup(arena, key.name),
                                spell_values(before, arena), spell_values(after, arena)};
    json_decref(before);
    json_decref(after);
}

/* A name that tells the sides apart is in the first batch of one of them, or of the other. */
static void compare_kind(struct differences *found, const struct side *sides, enum key_kind kind,
                         bool weighty, struct arena *arena)
{
    json_t *names = json_object();

    for (size_t s = 0; s < 2; s++) {
        const struct batch *batch = sides[s].batches[0];

        json_object_update(names, kind == KEY_FACT    ? batch->facts
                                  : kind == KEY_LABEL ? json_object_get(batch->run, "labels")
                                                      : json_object_get(batch->job, "options"));
    }
    for (void *at = json_object_iter(names); at; at = json_object_iter_next(names, at)) {
        const char *name = json_object_iter_key(at);

        if (kind != KEY_FACT || (words_find(WEIGHTY_FACTS, name) >= 0) == weighty)
            compare_key(found, sides, (struct factor){kind, name}, arena);
    }
    json_decref(names);
}

static bool have_same_surroundings(const struct side *sides)
{
    const struct batch *first = sides[0].batches[0];

    for (size_t s = 0; s < 2; s++)
        for (size_t i = 0; i < sides[s].count; i++)
            if (sides[s].batches[i]->facts != first->facts)
                return false;
    return true;
}

struct differences differences_between(struct side before, struct side after, struct arena *arena)
{
    struct side sides[] = {before, after};
    bool same_facts = have_same_surroundings(sides);
    struct differences found = {0};

    compare_kind(&found, sides, KEY_OPTION, false, arena);
    if (!same_facts)
        compare_kind(&found, sides, KEY_FACT, true, arena);
    compare_kind(&found, sides, KEY_LABEL, false, arena);
    if (!same_facts)
        compare_kind(&found, sides, KEY_FACT, false, arena);
    return found;
}

static bool follows_from_factor(const struct pair *pair, const struct difference *difference)
{
    struct factor factor = pair->factor;
    const struct batch *batch = pair->other.batches[0];
    const struct option *option = option_find(difference->name);

    if ((difference->kind == factor.kind ||
         (factor.kind == KEY_LABEL_OR_FACT && difference->kind == KEY_LABEL)) &&
        !strcmp(difference->name, factor.name))
        return true;
    if (factor.kind == KEY_LABEL_OR_FACT && !strcmp(difference->name, factor.name))
        return !strcmp(difference->after, pair->other.level) ||
               !strcmp(difference->before, pair->baseline.level);
    if (difference->kind == KEY_OPTION)
        return factor.kind == KEY_OF_JOB || (option && option->traits & NOT_WORK) ||
               json_object_get(json_object_get(batch->job, "levels"), factor.name);
    return difference->kind == KEY_FACT &&
           (words_find(NAMING_FACTS, difference->name) >= 0 ||
            (!strcmp(factor.name, "kernel") && !strcmp(difference->name, "kernel_build")));
}

struct differences differences_besides(const struct pair *pair, struct arena *arena)
{
    struct differences all = differences_between(pair->baseline, pair->other, arena);
    size_t kept = 0;

    for (size_t i = 0; i < all.count; i++)
        if (!follows_from_factor(pair, &all.list[i]))
            all.list[kept++] = all.list[i];
    return (struct differences){all.list, kept};
}

const char *differences_spell(struct differences differences, size_t most, struct arena *arena)
{
    struct text text = {0};

    for (size_t i = 0; i < MIN(differences.count, most); i++)
        text_printf(&text, "%s%s %s → %s", i ? ", " : "", differences.list[i].name,
                    differences.list[i].before, differences.list[i].after);
    if (differences.count > most)
        text_printf(&text, ", and %zu more", differences.count - most);
    return text_finish(&text, arena);
}
