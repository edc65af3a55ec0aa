#include "controller/exchange/fio/entries.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/json.h"

struct fio_document *entries_begin(struct fio_documents *documents, const char *version,
                                   const char *caveat, struct arena *arena)
{
    struct fio_document *document = ARENA_PUSH(arena, documents->list, documents->count);

    *document =
        (struct fio_document){json_pack("{sos[]}", "fio version", json_text(version), "jobs"),
                              .time_ms = NAN, .caveat = caveat};
    document->entries = json_object_get(document->json, "jobs");
    return document;
}

json_t *entries_add_job(const struct fio_document *document, const char *name, int64_t group,
                        int64_t error)
{
    json_t *entry =
        json_pack("{sosIsIs{}s{si}}", "jobname", json_text(name), "groupid", (json_int_t)group,
                  "error", (json_int_t)error, "job options", "read", "total_ios", 0);

    json_array_append_new(json_object_get(document->json, "jobs"), entry);
    return entry;
}

json_t *entries_member(json_t *object, const char *key)
{
    if (!json_is_object(json_object_get(object, key)))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

void entries_set(json_t *object, const char *key, double number)
{
    if (isfinite(number))
        json_object_set_new(object, key,
                            number == floor(number) && fabs(number) < 0x1p62
                                ? json_integer((json_int_t)number)
                                : json_real(number));
}

void entries_set_percentile(json_t *latency, double percent, double ns)
{
    char key[32];

    snprintf(key, sizeof key, "%.6f", fmin(fmax(percent, 0), 100));
    entries_set(entries_member(latency, "percentile"), key, ns);
}

static void modernise_latency(json_t *part, const char *old_key, const char *key)
{
    static const char *const figures[] = {"min", "max", "mean"};
    json_t *old = json_object_get(part, old_key), *points = json_object_get(old, "percentile"),
           *value;
    const char *percent;

    if (!json_is_object(old) || json_object_get(part, key))
        return;
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        entries_set(entries_member(part, key), figures[i], 1000 * member_number(old, figures[i]));
    json_object_foreach (points, percent, value)
        entries_set_percentile(entries_member(part, key), strtod(percent, NULL),
                               1000 * json_number_value(value));
}

void entries_modernise(const struct fio_document *document)
{
    static const char *const directions[] = {"read", "write", "trim", "mixed"};

    for (size_t i = 0; i < json_array_size(document->entries); i++) {
        for (size_t d = 0; d < COUNT_OF(directions); d++) {
            json_t *part = json_object_get(json_array_get(document->entries, i), directions[d]);

            if (!json_object_get(part, "io_kbytes"))
                entries_set(part, "io_bytes", 1024 * member_number(part, "io_bytes"));
            if (!json_object_get(part, "total_ios"))
                entries_set(
                    part, "total_ios",
                    round(member_number(part, "iops") * member_number(part, "runtime") / 1000));
            modernise_latency(part, "clat", "clat_ns");
            modernise_latency(part, "lat", "lat_ns");
        }
    }
}
