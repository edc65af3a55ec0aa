#include "controller/cli/command.h"

#include <string.h>

#include "common/units.h"
#include "controller/output/text/console.h"
#include "controller/store/gather.h"
#include "controller/store/record.h"
#include "controller/store/selection.h"

/* Takes each KEY=VALUE out of the operands, which leaves those that name runs. */
static int read_labels(struct invocation *call, struct properties *labels, struct error *err)
{
    struct words given = {0}, runs = {0};

    FOR_EACH (word, call->operands) {
        struct words *kind = strchr(*word, '=') ? &given : &runs;

        *ARENA_PUSH(&call->arena, kind->list, kind->count) = *word;
    }
    if (!runs.count && invocation_value(call, "where"))
        *ARENA_PUSH(&call->arena, runs.list, runs.count) = "all";
    call->operands = runs;
    if (!runs.count || (!given.count && !invocation_value(call, "remove")))
        return fail(err, "name the runs and a label, as in `iolab label last build=good`");
    return invocation_read_pairs(call, "label", given, labels, err);
}

static int add_removals(struct invocation *call, struct store *store, struct ids runs,
                        struct properties *labels, struct error *err)
{
    struct words keys = invocation_values(call, "remove");
    struct factor_names names;

    if (gather_factor_names(store, runs, &names, &call->arena, err))
        return -1;
    FOR_EACH (key, keys) {
        if (properties_get(*labels, *key))
            return fail(err, "the label %s is both set and removed; keep one", *key);
        if (names_find(names.labels.list, names.labels.count, *key) < 0)
            return fail(err,
                        "--remove %s: none of those runs has a label with that key; `iolab runs` "
                        "lists them",
                        *key);
        properties_set(labels, *key, NULL, &call->arena);
    }
    return 0;
}

static int label_chosen(struct invocation *call, struct store *store, struct properties labels,
                        struct error *err)
{
    struct ids runs;
    int changed;

    if (selection_resolve(store, call->operands, &runs, &call->arena, err) ||
        study_narrow_runs(call, store, &runs, err))
        return -1;
    if (!runs.count)
        return fail(err, "no run is chosen, so nothing was labelled; `iolab runs` lists them");
    if (add_removals(call, store, runs, &labels, err) ||
        (changed = record_labels(store, runs, labels, err)) < 0)
        return -1;
    console_say("Changed the labels of %d run%s.", changed, plural((size_t)changed));
    return EXIT_DONE;
}

static int label_runs(struct invocation *call, struct error *err)
{
    struct properties labels;
    struct store *store =
        read_labels(call, &labels, err) ? NULL : invocation_open_store(call, STORE_READ, err);
    int code = store ? label_chosen(call, store, labels, err) : -1;

    store_close(store);
    return code;
}

const struct command label_command = {
    .name = "label",
    .settings = "db",
    .lists = "remove where",
    .most_operands = SIZE_MAX,
    .run = label_runs,
};
