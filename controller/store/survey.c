/* What some runs have, which a question must be read against before they are gathered. */
#include "controller/store/gather.h"

#include "controller/store/internal.h"

static int list_names(struct store *store, const char *statement, struct ids runs,
                      struct words *names, struct arena *arena, struct error *err)
{
    struct rows rows = store_select(store, statement, ARGS(encode_ids(runs, arena)), err);

    while (rows_next(&rows))
        *ARENA_PUSH(arena, names->list, names->count) = rows_text(&rows, "key", arena);
    return rows_end(&rows);
}

int gather_factor_names(struct store *store, struct ids runs, struct factor_names *names,
                        struct arena *arena, struct error *err)
{
    *names = (struct factor_names){0};
    if (list_names(store, "list_label_names", runs, &names->labels, arena, err) ||
        list_names(store, "list_column_names", runs, &names->columns, arena, err) ||
        list_names(store, "list_axis_names", runs, &names->axes, arena, err))
        return -1;
    return list_names(store, "list_fact_names", runs, &names->facts, arena, err);
}

int gather_job_kinds(struct store *store, struct ids runs, struct job_kinds *kinds,
                     struct arena *arena, struct error *err)
{
    struct rows rows = store_select(store, "list_job_kinds", ARGS(encode_ids(runs, arena)), err);

    *kinds = (struct job_kinds){0};
    while (rows_next(&rows))
        job_kinds_add(kinds, decode_properties(rows_peek(&rows, "options"), arena), arena);
    return rows_end(&rows);
}
