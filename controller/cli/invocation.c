#include "controller/cli/invocation.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/files.h"
#include "controller/fleet/home.h"
#include "controller/output/text/console.h"
#include "controller/store/selection.h"
#include "proto/bounds.h"

#define MAX_PAIR_BYTES 4096

const char *invocation_value(const struct invocation *call, const char *flag)
{
    for (size_t i = 0; i < call->flag_count; i++)
        if (!strcasecmp(call->flags[i].name, flag))
            return call->flags[i].value;
    return NULL;
}

struct words invocation_values(struct invocation *call, const char *flag)
{
    struct words values = {0};

    for (size_t i = 0; i < call->flag_count; i++)
        if (!strcasecmp(call->flags[i].name, flag))
            *ARENA_PUSH(&call->arena, values.list, values.count) = call->flags[i].value;
    return values;
}

struct words invocation_values_or(struct invocation *call, const char *flag, struct words otherwise)
{
    return invocation_value(call, flag) ? invocation_values(call, flag) : otherwise;
}

void invocation_default(struct invocation *call, const char *flag, const char *value)
{
    if (value && !invocation_value(call, flag))
        *ARENA_PUSH(&call->arena, call->flags, call->flag_count) =
            (struct plan_flag){flag, value, false};
}

int invocation_number(const struct invocation *call, const char *flag, uint64_t least,
                      uint64_t most, uint64_t *number, struct error *err)
{
    const char *text = invocation_value(call, flag);

    if (!text)
        return 0;
    *number = strtoull(text, NULL, 10);
    if (text[strspn(text, "0123456789")] || *number < least || *number > most)
        return fail(err, "--%s %s: give a whole number from %" PRIu64 " to %" PRIu64, flag, text,
                    least, most);
    return 0;
}

int invocation_percent(struct invocation *call, const char *flag, double *fraction,
                       struct error *err)
{
    const char *text = invocation_value(call, flag);
    char *number;

    if (!text)
        return 0;
    number = text_trim(arena_strdup(&call->arena, text));
    if (text_ends_with(number, "%"))
        number[strlen(number) - 1] = '\0';
    if (read_decimal(text_trim(number), fraction, err) || *fraction < 0 || *fraction >= 100)
        return fail(err, "--%s %s: give a percentage under 100, such as 5%%", flag, text);
    if (*fraction > 0 && *fraction < 1 && !strchr(text, '%'))
        return fail(err, "--%s %s could be a fraction or a percentage; write %g%% or %g%%", flag,
                    text, *fraction * 100, *fraction);
    *fraction /= 100;
    return 0;
}

int invocation_read_pairs(struct invocation *call, const char *place, struct words given,
                          struct properties *pairs, struct error *err)
{
    *pairs = (struct properties){0};
    FOR_EACH (text, given) {
        char *value = arena_strdup(&call->arena, *text), *key = text_trim(strsep(&value, "="));
        const char *earlier = properties_get(*pairs, key);

        if (!value || !*key)
            return fail(err, "%s %s: write it as KEY=VALUE", place, *text);
        if (strlen(key) > MAX_NAME_BYTES || strlen(value) > MAX_PAIR_BYTES || !text_is_plain(key))
            return fail(err, "%s: a key is up to %d bytes of plain text, and a value up to %d",
                        place, MAX_NAME_BYTES, MAX_PAIR_BYTES);
        if (earlier && strcmp(earlier, value) != 0)
            return fail(err, "%s gives %s twice, as %s and %s; keep one", place, key, earlier,
                        value);
        if (mbstowcs(NULL, value, 0) == (size_t)-1)
            return fail(err, "%s %s: it is not UTF-8; retype it", place, *text);
        properties_set(pairs, key, value, &call->arena);
    }
    return 0;
}

int invocation_pairs(struct invocation *call, const char *flag, struct properties *pairs,
                     struct error *err)
{
    return invocation_read_pairs(call, arena_printf(&call->arena, "--%s", flag),
                                 invocation_values(call, flag), pairs, err);
}

const char *invocation_output(const struct invocation *call, const char *example, struct error *err)
{
    const char *path = invocation_value(call, "o");

    path = path ? path : invocation_value(call, "output");
    if (path && strcmp(path, "-") != 0)
        return path;
    error_set(err, ERROR_FAILED, "name the file to write, as in -o %s", example);
    return NULL;
}

struct store *invocation_open_store(struct invocation *call, enum store_mode mode,
                                    struct error *err)
{
    const char *path = invocation_value(call, "db"), *home;

    if (path)
        return store_open(path, mode, err);
    home = home_path("", &call->arena, err);
    if (!home || (mode == STORE_WRITE && file_make_directories(home, err)))
        return NULL;
    return store_open(home_path("results.db", &call->arena, err), mode, err);
}

int invocation_with_runs(struct invocation *call,
                         int (*work)(struct invocation *call, struct store *store, struct ids runs,
                                     struct error *err),
                         struct error *err)
{
    struct store *store = invocation_open_store(call, STORE_READ, err);
    struct ids runs;
    int code = -1;

    if (store && !selection_resolve(store, call->operands, &runs, &call->arena, err))
        code = work(call, store, runs, err);
    store_close(store);
    return code;
}

int invocation_load_plan(const struct invocation *call, struct plan *plan, struct error *err)
{
    if (plan_load(plan, &call->plan, err)) {
        for (size_t i = 0; i < plan->fault_count; i++)
            console_say("iolab: %s", plan->faults[i]);
        return -1;
    }
    for (size_t i = 0; i < plan->note_count; i++)
        console_say("note: %s", plan->notes[i]);
    for (size_t i = 0; i < plan->warning_count; i++)
        console_say("warning: %s", plan->warnings[i]);
    return 0;
}
