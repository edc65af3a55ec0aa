#include "controller/cli/require.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "common/numbers.h"

/* Counts go by thousands, as they are shown. */
static int read_count(const char *text, double *count, struct error *err)
{
    static const char *const suffixes[] = {"k", "m", "g"};
    char *end;

    *count = strtod(text, &end);
    for (size_t i = 0; end > text && i < COUNT_OF(suffixes); i++) {
        if (!strcasecmp(end + strspn(end, " "), suffixes[i])) {
            *count *= pow(1e3, (double)i + 1);
            return isfinite(*count) && *count >= 0 ? 0 : fail(err, "'%s' is out of range", text);
        }
    }
    return fail(err, "'%s' is not a number; write it as 500, 20k or 1.5M", text);
}

static int read_bound(char *text, enum quantity quantity, double *bound, struct error *err)
{
    struct number_reader reader = {0};
    uint64_t whole;
    char *end;

    *bound = strtod(text, &end);
    if (end > text && !*end)
        return isfinite(*bound) && *bound >= 0 ? 0 : fail(err, "a bound is a number from 0 up");
    if (quantity == QUANTITY_BYTES_PER_S && text_ends_with(text, "/s"))
        text[strlen(text) - strlen("/s")] = '\0';
    if (quantity != QUANTITY_TIME && quantity != QUANTITY_BYTES && quantity != QUANTITY_BYTES_PER_S)
        return read_count(text, bound, err);
    if (quantity == QUANTITY_TIME ? read_time(&reader, text, 1, &whole, err)
                                  : read_size(&reader, text, &whole, err))
        return -1;
    *bound = (double)whole;
    return 0;
}

static int read_requirement(struct dataset *dataset, const char *text,
                            struct requirement *requirement, struct error *err)
{
    size_t at = strcspn(text, "<>"), length = text[at] && text[at + 1] == '=' ? 2 : 1;
    struct metric metric;

    if (!at || !text[at] || !text[at + length])
        return fail(err, "write a metric, one of <, <=, > and >=, and a bound, all in quotes, as "
                         "in 'lat_p99_ns<10ms'");
    if (metric_find(text_trim(arena_strndup(&dataset->arena, text, at)), &dataset->kinds, &metric,
                    err))
        return -1;
    requirement->column = dataset_column(dataset, metric);
    requirement->relation = arena_strndup(&dataset->arena, text + at, length);
    return read_bound(text_trim(arena_strdup(&dataset->arena, text + at + length)), metric.quantity,
                      &requirement->bound, err);
}

int require_read(struct question *question, struct requirements *requirements, struct error *err)
{
    struct words given = invocation_values(question->call, "require");
    struct dataset *dataset = &question->dataset;

    *requirements = (struct requirements){0};
    FOR_EACH (text, given)
        if (read_requirement(dataset, *text,
                             ARENA_PUSH(&dataset->arena, requirements->list, requirements->count),
                             err))
            return fail_at(err, "--require %s", *text);
    return 0;
}
