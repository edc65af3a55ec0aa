#include "controller/store/selection.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/text.h"
#include "controller/store/internal.h"

static bool read_number(const char *text, int64_t *number)
{
    size_t digits = strspn(text, "0123456789");

    *number = strtoll(text, NULL, 10);
    return digits && digits <= 18 && !text[digits];
}

static int resolve_one(struct store *store, const char *word, int64_t *id, struct error *err)
{
    bool counts_back = !strncasecmp(word, "last~", strlen("last~"));
    int64_t back = 0;

    if (read_number(word, id))
        return 0;
    if (counts_back ? !read_number(word + strlen("last~"), &back) : strcasecmp(word, "last") != 0)
        return fail(
            err,
            "'%s' is not a run; write a number, last, last~1, 3..9, all or a label's KEY=VALUE",
            word);
    *id = store_integer(store, "run_from_last", ARGS(INTEGER(back)), err);
    if (!*id)
        return fail(err, "there is no run %s; `iolab runs` lists them", word);
    return *id < 0 ? -1 : 0;
}

static int add_runs(struct rows rows, struct ids *chosen, struct arena *arena)
{
    while (rows_next(&rows))
        *ARENA_PUSH(arena, chosen->list, chosen->count) = rows_integer(&rows, "id");
    return rows_end(&rows);
}

static int resolve_label(struct store *store, const char *word, struct ids *chosen,
                         struct arena *arena, struct error *err)
{
    char *value = arena_strdup(arena, word), *key = text_trim(strsep(&value, "="));
    size_t before = chosen->count;

    if (add_runs(store_select(store, "runs_labelled", ARGS(TEXT(key), TEXT(value)), err), chosen,
                 arena))
        return -1;
    if (chosen->count == before)
        return fail(err, "no run has the label %s; `iolab runs` lists them", word);
    return 0;
}

static int resolve_word(struct store *store, const char *word, struct ids *chosen,
                        struct arena *arena, struct error *err)
{
    const char *dots = strstr(word, "..");
    int64_t first = 0, last = INT64_MAX;
    bool all = !strcasecmp(word, "all");
    size_t before = chosen->count;

    if (strchr(word, '='))
        return resolve_label(store, word, chosen, arena, err);
    if (!all && (resolve_one(store, dots ? arena_strndup(arena, word, (size_t)(dots - word)) : word,
                             &first, err) ||
                 resolve_one(store, dots ? dots + 2 : word, &last, err)))
        return -1;
    if (add_runs(store_select(store, "runs_between", ARGS(INTEGER(first), INTEGER(last)), err),
                 chosen, arena))
        return -1;
    if (!all && chosen->count == before)
        return fail(err, "there is no run %s; `iolab runs` lists them", word);
    return 0;
}

int selection_resolve(struct store *store, struct words words, struct ids *runs,
                      struct arena *arena, struct error *err)
{
    *runs = (struct ids){0};
    if (!words.count)
        return resolve_word(store, "last", runs, arena, err);
    FOR_EACH (word, words)
        if (resolve_word(store, *word, runs, arena, err))
            return -1;
    *runs = ids_sort(*runs);
    return 0;
}
