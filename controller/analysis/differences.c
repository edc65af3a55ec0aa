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

/* Facts that are long lists, and what parts their items. */
static const char *separator_of(struct factor key)
{
    static const struct {
        const char *name, *separator;
    } lists[] = {{"kernel_cmdline", " "}, {"mount_options", ","}, {"mitigations", "|"}};

    for (size_t i = 0; key.kind == KEY_FACT && i < COUNT_OF(lists); i++)
        if (text_starts_with(key.name, lists[i].name))
            return lists[i].separator;
    return NULL;
}

static bool has_item(const char *list, const char *separator, const char *item, struct arena *arena)
{
    char *rest = arena_strdup(arena, list);

    for (char *own; (own = strsep(&rest, separator));)
        if (!strcmp(text_trim(own), item))
            return true;
    return false;
}

static const char *items_not_in(const char *list, const char *other, const char *separator,
                                struct arena *arena)
{
    char *rest = arena_strdup(arena, list);
    struct text own = {0};

    for (char *item; (item = strsep(&rest, separator));)
        if (!has_item(other, separator, item = text_trim(item), arena))
            text_join(&own, separator, item);
    return own.length ? text_finish(&own, arena) : "(none)";
}

/* Of two lists, only the items in which they differ. */
static struct difference difference_of(struct factor key, json_t *before, json_t *after,
                                       struct arena *arena)
{
    const char *separator = separator_of(key), *first = spell_values(before, arena);
    const char *second = spell_values(after, arena), *name = arena_strdup(arena, key.name);

    if (!separator || json_object_size(before) + json_object_size(after) > 2)
        return (struct difference){key.kind, name, first, second};
    return (struct difference){key.kind, name, items_not_in(first, second, separator, arena),
                               items_not_in(second, first, separator, arena)};
}

static void compare_key(struct differences *found, const struct side *sides, struct factor key,
                        struct arena *arena)
{
    json_t *before = values_of(sides[0], key), *after = values_of(sides[1], key);
    bool differs = MIN(json_object_size(before), json_object_size(after)) == 1;

    for (void *at = json_object_iter(before); at; at = json_object_iter_next(before, at))
        differs &= !json_object_get(after, json_object_iter_key(at));
    if (differs)
        *ARENA_PUSH(arena, found->list, found->count) = difference_of(key, before, after, arena);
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

/* Another kernel is another build, with another configuration and another image to boot. */
static bool follows_from_kernel(const struct difference *difference)
{
    return words_find("kernel_build kernel_config", difference->name) >= 0;
}

struct differences differences_of_facts(json_t *before, json_t *after, struct arena *arena)
{
    const struct batch *first = &(struct batch){.facts = before};
    const struct batch *second = &(struct batch){.facts = after};
    struct differences all =
        differences_between((struct side){NULL, &first, 1}, (struct side){NULL, &second, 1}, arena);
    bool kernels_differ = strcmp(row_text(before, "kernel"), row_text(after, "kernel")) != 0;
    size_t kept = 0;

    for (size_t i = 0; i < all.count; i++)
        if (!kernels_differ || !follows_from_kernel(&all.list[i]))
            all.list[kept++] = all.list[i];
    return (struct differences){all.list, kept};
}

/* The memory that a kernel leaves free is a little different at each boot. */
struct difference differences_within(struct side side, bool on_one_machine, struct arena *arena)
{
    struct factor kernel = {KEY_FACT, "kernel"};
    json_t *kernels = values_of(side, kernel), *seen = NULL;
    struct difference found = {0};

    if (json_object_size(kernels) > 1)
        found = (struct difference){KEY_FACT, kernel.name, spell_values(kernels, arena), NULL};
    json_decref(kernels);
    for (size_t i = 1; on_one_machine && !found.name && i < side.count; i++) {
        struct differences all = {0};

        if (side.batches[i]->facts != side.batches[0]->facts && side.batches[i]->facts != seen)
            all =
                differences_of_facts(side.batches[0]->facts, seen = side.batches[i]->facts, arena);
        for (const struct difference *one = all.list; one < all.list + all.count; one++)
            if (!found.name && words_find("hostname path memory", one->name) < 0 &&
                strcmp(one->before, UNSET) != 0)
                found = (struct difference){
                    KEY_FACT, one->name, arena_printf(arena, "%s or %s", one->before, one->after),
                    NULL};
    }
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
               factor_is_swept(factor, batch);
    return difference->kind == KEY_FACT &&
           (words_find(NAMING_FACTS, difference->name) >= 0 ||
            (!strcmp(factor.name, "kernel") && follows_from_kernel(difference)));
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
