#include "controller/store/selection.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "proto/text.h"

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
    json_t *rows;

    if (read_number(word, id))
        return 0;
    if (counts_back ? !read_number(word + strlen("last~"), &back) : strcasecmp(word, "last") != 0)
        return fail(err, "'%s' is not a run; write a number, last, last~1, 3..9 or all", word);
    rows = store_rows(store, "run_from_last", ARGS(SQL_INT(back)), err);
    if (!rows)
        return -1;
    *id = row_integer(json_array_get(rows, 0), "id");
    json_decref(rows);
    return *id ? 0 : fail(err, "there is no run %s; `iolab runs` lists them", word);
}

static void add_id(void *chosen, json_t *row)
{
    json_t *id = json_object_get(row, "id");
    char *key = xprintf("%lld", (long long)json_integer_value(id));

    json_object_set(chosen, key, id);
    free(key);
}

static int resolve_word(struct store *store, const char *word, json_t *chosen, struct arena *arena,
                        struct error *err)
{
    const char *dots = strstr(word, "..");
    json_t *found = json_object();
    int64_t first = 0, last = INT64_MAX;
    bool all = !strcasecmp(word, "all");
    int status = 0;

    if (!all)
        status = resolve_one(store, dots ? arena_strndup(arena, word, (size_t)(dots - word)) : word,
                             &first, err) ||
                 resolve_one(store, dots ? dots + 2 : word, &last, err);
    if (!status)
        status = store_query(store, "runs_between", ARGS(SQL_INT(first), SQL_INT(last)),
                             &(struct row_visitor){NULL, add_id, found}, err);
    if (!status && !all && !json_object_size(found))
        status = fail(err, "there is no run %s; `iolab runs` lists them", word);
    json_object_update(chosen, found);
    json_decref(found);
    return status ? -1 : 0;
}

int selection_resolve(struct store *store, const char *const *words, size_t word_count,
                      struct selection *selection, struct arena *arena, struct error *err)
{
    json_t *chosen = json_object();
    struct text list = {0};
    int status = word_count ? 0 : resolve_word(store, "last", chosen, arena, err);

    for (size_t i = 0; i < word_count && !status; i++)
        status = resolve_word(store, words[i], chosen, arena, err);
    for (void *at = json_object_iter(chosen); at; at = json_object_iter_next(chosen, at))
        text_join(&list, ",", json_object_iter_key(at));
    *selection = (struct selection){arena_printf(arena, "[%s]", text_string(&list)),
                                    json_object_size(chosen)};
    text_free(&list);
    json_decref(chosen);
    return status;
}
