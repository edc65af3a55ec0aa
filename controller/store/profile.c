#include "controller/store/profile.h"

#include <string.h>

#include "common/map.h"
#include "common/units.h"
#include "controller/store/internal.h"

struct reader {
    struct profile *profile;
    struct map stacks, functions; /* for each, 1 more than its place */
    struct arena *arena;
};

static struct stack split_stack(struct reader *reader, const char *text)
{
    struct words *functions = &reader->profile->functions;
    struct stack stack = {arena_strdup(reader->arena, text),
                          .is_helpers = text_starts_with(text, HELPER_FRAME)};
    char *rest = arena_strdup(reader->arena, text);

    for (const char *name; (name = strsep(&rest, ";"));) {
        uint32_t *place = MAP_ITEM(&reader->functions, uint32_t, TUPLE(name), reader->arena);

        if (!*place) {
            *ARENA_PUSH(reader->arena, functions->list, functions->count) = name;
            *place = (uint32_t)functions->count;
        }
        *ARENA_PUSH(reader->arena, stack.frames, stack.depth) = *place - 1;
    }
    return stack;
}

static void add_time(struct reader *reader, int64_t trial_id, const struct rows *rows)
{
    struct profile *profile = reader->profile;
    uint32_t *place = MAP_ITEM(&reader->stacks, uint32_t,
                               TUPLE(decimal(rows_integer(rows, "stack")).text), reader->arena);

    if (!*place) {
        *ARENA_PUSH(reader->arena, profile->stacks.list, profile->stacks.count) =
            split_stack(reader, rows_peek(rows, "frames"));
        *place = (uint32_t)profile->stacks.count;
    }
    *ARENA_PUSH(reader->arena, profile->times.list, profile->times.count) =
        (struct stack_time){trial_id,
                            (unsigned)rows_integer(rows, "job"),
                            (enum thread_state)rows_integer(rows, "state"),
                            *place - 1,
                            (double)rows_integer(rows, "duration_ns"),
                            (double)rows_integer(rows, "stalled_ns")};
}

static int read_budgets(struct store *store, int64_t trial_id, struct profile *profile,
                        struct arena *arena, struct error *err)
{
    struct rows rows = store_select(store, "list_budgets", ARGS(INTEGER(trial_id)), err);

    while (rows_next(&rows)) {
        struct budget *budget = ARENA_PUSH(arena, profile->budgets.list, profile->budgets.count);

        *budget = (struct budget){trial_id,
                                  (unsigned)rows_integer(&rows, "job"),
                                  .data_ops = (double)rows_integer(&rows, "data_ops"),
                                  .bytes = (double)rows_integer(&rows, "bytes"),
                                  .other_ops = (double)rows_integer(&rows, "other_ops"),
                                  .samples = (double)rows_integer(&rows, "stack_samples"),
                                  .lost_samples = (double)rows_integer(&rows, "lost_samples"),
                                  .is_mixed = rows_integer(&rows, "kinds") > 1};
        for (enum part part = 0; part < PARTS; part++)
            budget->parts_ns[part] = (double)rows_integer(&rows, part_names[part]);
    }
    return rows_end(&rows);
}

static int read_times(struct store *store, const char *query, struct ids trials,
                      struct reader reader, struct error *err)
{
    *reader.profile = (struct profile){0};
    FOR_EACH (id, trials) {
        struct rows rows = store_select(store, query, ARGS(INTEGER(*id)), err);

        while (rows_next(&rows))
            add_time(&reader, *id, &rows);
        if (rows_end(&rows))
            return -1;
    }
    return 0;
}

int profile_read(struct store *store, struct ids trials, struct profile *profile,
                 struct arena *arena, struct error *err)
{
    if (read_times(store, "list_stack_times", trials, (struct reader){profile, .arena = arena},
                   err))
        return -1;
    FOR_EACH (id, trials)
        if (read_budgets(store, *id, profile, arena, err))
            return -1;
    return 0;
}

int profile_read_stalls(struct store *store, struct ids trials, struct profile *profile,
                        struct arena *arena, struct error *err)
{
    return read_times(store, "list_stalled_times", trials, (struct reader){profile, .arena = arena},
                      err);
}
