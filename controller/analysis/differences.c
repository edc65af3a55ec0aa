#include "controller/analysis/differences.h"

#include <string.h>

#define MOST_VALUES 4 /* that are kept of one side */
#define UNSET "unset"
#define WEIGHTY_FACTS "kernel arch os cpu filesystem device_model"
#define NAMING_FACTS "hostname path mount_point device"
#define KERNEL_FACTS "kernel_build kernel_config" /* another kernel has others of these */

struct search {
    const struct dataset *dataset;
    struct batches sides[2];
    struct differences found;
    struct arena *arena;
};

static bool has_word(struct words words, const char *word)
{
    FOR_EACH (own, words)
        if (!strcmp(*own, word))
            return true;
    return false;
}

static const char *value_of(struct factor key, const struct batch *batch)
{
    const char *value = factor_level(key, batch);

    return value ? value : UNSET;
}

static bool has_value(struct batches side, struct factor key, const char *value)
{
    FOR_EACH (batch, side)
        if (text_equal(value_of(key, *batch), value))
            return true;
    return false;
}

static struct words values_of(struct batches side, struct factor key, struct arena *arena)
{
    struct words values = {0};

    *ARENA_PUSH(arena, values.list, values.count) = value_of(key, side.list[0]);
    FOR_EACH (batch, side)
        if (values.count < MOST_VALUES && !has_word(values, value_of(key, *batch)))
            *ARENA_PUSH(arena, values.list, values.count) = value_of(key, *batch);
    return values;
}

/* The items of one list that the other does not have. */
static struct words items_of(const char *list, const char *separator, struct words but,
                             struct arena *arena)
{
    char *rest = arena_strdup(arena, list);
    struct words items = {0};

    for (char *item; (item = strsep(&rest, separator));)
        if (!has_word(but, item = text_trim(item)))
            *ARENA_PUSH(arena, items.list, items.count) = item;
    return items;
}

/* Some facts are long lists, of which only the items that differ are of interest. */
static void narrow_list(struct difference *difference, struct arena *arena)
{
    static const struct property separators[] = {
        {"kernel_cmdline", " ", false}, {"mount_options", ",", false}, {"mitigations", "|", false}};
    const char *before = difference->before.list[0], *after = difference->after.list[0];
    struct words none = {0};

    for (size_t i = 0; i < COUNT_OF(separators); i++) {
        const char *mark = separators[i].value;

        if (strcmp(difference->name, separators[i].name) != 0)
            continue;
        difference->separator = mark;
        difference->before = items_of(before, mark, items_of(after, mark, none, arena), arena);
        difference->after = items_of(after, mark, items_of(before, mark, none, arena), arena);
    }
}

static void compare_key(struct search *search, struct factor key)
{
    const struct batch *first = search->sides[0].list[0], *second = search->sides[1].list[0];
    struct difference one = {key.kind, .name = key.name};

    if (text_equal(value_of(key, first), value_of(key, second)))
        return;
    one.before = values_of(search->sides[0], key, search->arena);
    one.after = values_of(search->sides[1], key, search->arena);
    if ((one.before.count > 1 || has_value(search->sides[1], key, one.before.list[0])) &&
        (one.after.count > 1 || has_value(search->sides[0], key, one.after.list[0])))
        return;
    if (key.kind == FACTOR_FACT && one.before.count + one.after.count == 2)
        narrow_list(&one, search->arena);
    if (key.kind == FACTOR_FACT && !properties_get(first->facts->of_machine, key.name) &&
        !properties_get(second->facts->of_machine, key.name))
        one.target = second->target;
    *ARENA_PUSH(search->arena, search->found.list, search->found.count) = one;
}

static void add_names(struct properties *names, struct properties more, struct arena *arena)
{
    FOR_EACH (one, more)
        properties_set(names, one->name, "", arena);
}

/* A name that tells the sides apart is in the first batch of one of them, or of the other. */
static void compare_kind(struct search *search, enum factor_kind kind, bool weighty)
{
    struct properties names = {0};
    struct arena scratch = {0};

    if (kind == FACTOR_FACT && search->sides[0].list[0]->facts == search->sides[1].list[0]->facts)
        return;
    for (size_t s = 0; s < 2; s++) {
        const struct batch *batch = search->sides[s].list[0];

        add_names(&names,
                  kind == FACTOR_FACT    ? batch->facts->of_machine
                  : kind == FACTOR_LABEL ? batch->run->labels
                                         : batch->job->options,
                  &scratch);
        if (kind == FACTOR_FACT)
            add_names(&names, batch->facts->of_target, &scratch);
    }
    FOR_EACH (one, names) {
        if (kind == FACTOR_OPTION)
            compare_key(search, factor_of_option(search->dataset, one->name));
        else if (kind == FACTOR_LABEL || (words_contain(WEIGHTY_FACTS, one->name)) == weighty)
            compare_key(search, (struct factor){kind, one->name, NULL});
    }
    arena_free(&scratch);
}

struct differences differences_between(const struct dataset *dataset, struct batches before,
                                       struct batches after, struct arena *arena)
{
    struct search search = {dataset, {before, after}, .arena = arena};

    compare_kind(&search, FACTOR_OPTION, false);
    compare_kind(&search, FACTOR_FACT, true);
    compare_kind(&search, FACTOR_LABEL, false);
    compare_kind(&search, FACTOR_FACT, false);
    return search.found;
}

struct differences differences_of_facts(const struct batch *before, const struct batch *after,
                                        struct arena *arena)
{
    struct search search = {NULL, {{&before, 1}, {&after, 1}}, .arena = arena};
    bool same_kernel =
        text_equal(facts_get(before->facts, "kernel"), facts_get(after->facts, "kernel"));
    size_t kept = 0;

    compare_kind(&search, FACTOR_FACT, true);
    compare_kind(&search, FACTOR_FACT, false);
    FOR_EACH (one, search.found)
        if (same_kernel || !words_contain(KERNEL_FACTS, one->name))
            search.found.list[kept++] = *one;
    return (struct differences){search.found.list, kept};
}

/* The memory that a kernel leaves free is a little different at each boot. */
struct differences differences_within(struct batches side, bool on_one_machine, struct arena *arena)
{
    struct difference kernels = {FACTOR_FACT, .name = "kernel"};

    kernels.before = values_of(side, (struct factor){FACTOR_FACT, kernels.name, NULL}, arena);
    if (kernels.before.count > 1)
        return (struct differences){arena_copy(arena, &kernels, sizeof kernels), 1};
    for (size_t i = 1; on_one_machine && i < side.count; i++) {
        struct differences all = differences_of_facts(side.list[i - 1], side.list[i], arena);

        FOR_EACH (one, all)
            if (!words_contain("hostname path memory", one->name) && !has_word(one->before, UNSET))
                return (struct differences){one, 1};
    }
    return (struct differences){0};
}

static bool follows_from_factor(const struct dataset *dataset, const struct pair *pair,
                                const struct difference *difference)
{
    struct factor factor = pair->factor;
    bool has_its_name = !strcmp(difference->name, factor.name);

    if (difference->kind == FACTOR_LABEL && pair->baseline.batches.list[0]->run->pool &&
        text_starts_with(pair->baseline.level, difference->name) &&
        pair->baseline.level[strlen(difference->name)] == '=')
        return true;
    if (has_its_name && difference->kind == factor.kind)
        return true;
    if (has_its_name && factor.kind == FACTOR_LABEL_OR_FACT)
        return difference->kind == FACTOR_LABEL || has_word(difference->after, pair->other.level) ||
               has_word(difference->before, pair->baseline.level);
    if (difference->kind == FACTOR_OPTION)
        return factor.kind == FACTOR_JOB || factor.kind == FACTOR_VARIANT ||
               factor.kind == FACTOR_CASE_KEY ||
               properties_get(dataset->incidental_options, difference->name) ||
               factor_is_swept(factor, pair->other.batches.list[0]);
    return difference->kind == FACTOR_FACT &&
           (words_contain(NAMING_FACTS, difference->name) ||
            (!strcmp(factor.name, "kernel") && words_contain(KERNEL_FACTS, difference->name)));
}

struct differences differences_besides(const struct dataset *dataset, const struct pair *pair,
                                       struct arena *arena)
{
    struct differences all =
        differences_between(dataset, pair->baseline.batches, pair->other.batches, arena);
    bool changes_facts =
        pair->factor.kind == FACTOR_OPTION &&
        (option_sets_machine(pair->factor.name) || words_contain("program", pair->factor.name));
    size_t kept = 0;

    FOR_EACH (one, all)
        if (!follows_from_factor(dataset, pair, one) &&
            !(one->kind == FACTOR_FACT && changes_facts))
            all.list[kept++] = *one;
    return (struct differences){all.list, kept};
}
