#include "controller/exchange/fio/terse.h"

#include <stdlib.h>

#include "common/map.h"
#include "controller/exchange/fio/entries.h"

#define CAVEAT                                                                                \
    "fio's terse output has no options, dates or syncs, and rounds to KiB, microseconds and " \
    "whole IOPS; for those, run fio with --output-format=json+"

/* Where things are among the fields of a direction. */
enum {
    AT_KIB = 0,
    AT_IOPS = 2,
    AT_RUNTIME = 3,
    AT_COMPLETION = 8, /* least, most and mean */
    AT_PERCENTILES = 12,
    AT_LATENCY = 32,
    FIELDS_BEFORE_5 = 41,
    FIELDS_IN_5 = 47,
};

static bool is_terse(const char *line)
{
    size_t length = strcspn(line, "\n");

    return line[0] >= '2' && line[0] <= '5' && line[1] == ';' &&
           (line[0] == '2' || text_starts_with(line + 2, "fio-")) && memmem(line, length, "%=", 2);
}

bool fio_terse_is_in(const char *text)
{
    for (; *text && !is_terse(text); text += strspn(text, "\n"))
        text += strcspn(text, "\n");
    return *text;
}

/* What is no number becomes one that the reader of figures refuses. */
static double number(const char *field)
{
    char *end;
    double value = strtod(field, &end);

    return end > field && !*end && isfinite(value) ? value : -1;
}

static void read_latency(json_t *latency, const char *const *fields)
{
    entries_set(latency, "min", 1000 * number(fields[0]));
    entries_set(latency, "max", 1000 * number(fields[1]));
    entries_set(latency, "mean", 1000 * number(fields[2]));
}

static void read_direction(json_t *part, const char *const *fields)
{
    double ops = round(number(fields[AT_IOPS]) * number(fields[AT_RUNTIME]) / 1000);

    entries_set(part, "io_bytes", 1024 * number(fields[AT_KIB]));
    entries_set(part, "runtime", number(fields[AT_RUNTIME]));
    entries_set(part, "total_ios", number(fields[AT_KIB]) > 0 && ops == 0 ? 1 : ops);
    read_latency(entries_member(part, "clat_ns"), fields + AT_COMPLETION);
    read_latency(entries_member(part, "lat_ns"), fields + AT_LATENCY);
    for (size_t i = AT_PERCENTILES; i < AT_LATENCY; i++)
        if (strchr(fields[i], '='))
            entries_set_percentile(entries_member(part, "clat_ns"), strtod(fields[i], NULL),
                                   1000 * number(strchr(fields[i], '=') + 1));
}

struct reader {
    struct fio_documents *documents;
    struct map names; /* of the current group */
    int64_t group;
    struct arena *arena;
};

static int read_line(struct reader *reader, char *line, struct error *err)
{
    static const char *const directions[] = {"read", "write", "trim"};
    size_t name = *line == '2' ? 1 : 2, width = *line == '5' ? FIELDS_IN_5 : FIELDS_BEFORE_5,
           count = *line == '3' ? 2 : 3;
    struct fio_documents *documents = reader->documents;
    struct words fields = {0};
    int64_t group;
    json_t *entry;

    while (line)
        *ARENA_PUSH(reader->arena, fields.list, fields.count) = strsep(&line, ";");
    if (fields.count <= name + 3 + count * width)
        return fail(err, "it is cut short, or wrapped; import each line as fio wrote it");
    group = strtoll(fields.list[name + 1], NULL, 10);
    if (!documents->count || group < reader->group)
        entries_begin(documents, name == 2 ? fields.list[1] : "fio", CAVEAT, reader->arena);
    reader->names = group == reader->group ? reader->names : (struct map){0};
    reader->group = group;
    if (!map_add(&reader->names, TUPLE(fields.list[name]), reader->arena))
        return fail(err,
                    "job %s comes again, which could be another thread or another run; use "
                    "group_reporting for threads, and a file for each run",
                    fields.list[name]);
    entry = entries_add_job(&documents->list[documents->count - 1], fields.list[name], group,
                            strtoll(fields.list[name + 2], NULL, 10));
    for (size_t d = 0; d < count; d++)
        read_direction(entries_member(entry, directions[d]), fields.list + name + 3 + d * width);
    return 0;
}

int fio_terse_read(struct fio_documents *documents, const char *text, struct arena *arena,
                   struct error *err)
{
    struct reader reader = {documents, .arena = arena};
    char *rest = arena_strdup(arena, text);
    size_t place = 0;

    for (char *line; place++, (line = strsep(&rest, "\n"));)
        if (is_terse(line) && read_line(&reader, text_trim(line), err))
            return fail_at(err, "line %zu", place);
    return 0;
}
