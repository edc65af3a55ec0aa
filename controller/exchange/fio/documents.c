#include "controller/exchange/fio/documents.h"

#define SPACE " \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define VERSION_KEY "\"fio version\""
#define GLOBALS_KEY "\"global options\""

/* No part of a run is taken to do I/O this many times faster than the whole run. */
#define MOST_BURST 100

static const char *const directions[] = {"read", "write", "trim", "mixed"};

static double time_of(const json_t *json)
{
    double seconds = member_number(json, "timestamp"), exact = member_number(json, "timestamp_ms");

    return isnan(seconds) || floor(exact / 1000) == seconds ? exact : seconds * 1000;
}

/* How long fio had been running, at the least. It rounds `elapsed` up to whole seconds. */
static double least_age_ms(const json_t *entries)
{
    double age = 0;

    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);

        age = fmax(age, (member_number(entry, "elapsed") - 1) * 1000);
        for (size_t d = 0; d < COUNT_OF(directions); d++)
            if (member_integer(json_object_get(entry, directions[d]), "total_ios"))
                age = fmax(age, member_number(json_object_get(entry, directions[d]), "runtime"));
    }
    return age;
}

/* Whether one direction's later figures can include its earlier ones. */
static bool can_grow_into(const json_t *earlier, const json_t *later)
{
    double ops = member_number(later, "total_ios"),
           more = ops - member_number(earlier, "total_ios");
    double runtime = member_number(later, "runtime");
    double longer = fmax(runtime - member_number(earlier, "runtime"), 0) + 1;
    double slowest = member_number(json_object_get(earlier, "lat_ns"), "max");

    /* During ramp_time fio reports no latency, and afterwards its counts start again. */
    if (!(slowest > 0))
        return true;
    return more >= 0 && slowest <= member_number(json_object_get(later, "lat_ns"), "max") &&
           !(more > MOST_BURST * ops / runtime * longer);
}

static bool same_at(const json_t *a, const json_t *b, const char *key)
{
    const json_t *first = json_object_get(a, key), *second = json_object_get(b, key);

    return first == second || json_equal(first, second);
}

static bool has_latency(const json_t *entry)
{
    for (size_t d = 0; d < COUNT_OF(directions); d++)
        if (member_number(json_object_get(json_object_get(entry, directions[d]), "lat_ns"), "max") >
            0)
            return true;
    return false;
}

/* fio resets job_start when ramp_time ends, so it is compared only once there are latencies. */
static bool entry_continues(const json_t *earlier, const json_t *later)
{
    bool continues = same_at(earlier, later, "jobname") && same_at(earlier, later, "job options") &&
                     same_at(earlier, later, "hostname") &&
                     (!has_latency(earlier) || same_at(earlier, later, "job_start"));

    for (size_t d = 0; continues && d < COUNT_OF(directions); d++)
        continues = can_grow_into(json_object_get(earlier, directions[d]),
                                  json_object_get(later, directions[d]));
    return continues;
}

/* Whether some job was in its ramp_time in the first document, and past it in the second. */
static bool was_ramping(const json_t *before, const json_t *after)
{
    for (size_t i = 0; i < json_array_size(before); i++)
        if (member_integer(json_array_get(before, i), "job_runtime") &&
            !member_integer(json_array_get(before, i), "error") &&
            !has_latency(json_array_get(before, i)) && has_latency(json_array_get(after, i)))
            return true;
    return false;
}

/*
 * fio does not mark the snapshots that --status-interval prints. A document is taken for one if the
 * next is of the same jobs, they had started by its time, and their figures continue from its own.
 * The last test tells snapshots from runs on several hosts that overlapped in time.
 */
static bool is_snapshot_of(const struct fio_document *earlier, const struct fio_document *later)
{
    const json_t *before = earlier->entries, *after = later->entries;
    double gap = later->time_ms - earlier->time_ms;
    bool is_snapshot = gap >= 0 && (gap < least_age_ms(after) || was_ramping(before, after)) &&
                       same_at(earlier->json, later->json, "global options") &&
                       json_array_size(before) == json_array_size(after);

    for (size_t i = 0; is_snapshot && i < json_array_size(after); i++)
        is_snapshot = entry_continues(json_array_get(before, i), json_array_get(after, i));
    return is_snapshot;
}

/* The JSON string that follows some punctuation, or NULL. It moves *at past it. */
static const char *take_string(const char **at, struct arena *arena)
{
    const char *start = *at + strspn(*at, SPACE ":,"), *copy = NULL;
    json_error_t end;
    json_t *value = json_loads(start, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &end);

    if (json_is_string(value)) {
        copy = arena_strdup(arena, json_string_value(value));
        *at = start + end.position;
    }
    json_decref(value);
    return copy;
}

/* Reads them from the text, because jansson keeps only the last value of a repeated key. */
static void list_globals(struct fio_document *document, const char *text, size_t length,
                         struct arena *arena)
{
    const char *at = memmem(text, length, GLOBALS_KEY, strlen(GLOBALS_KEY)), *name, *value;

    if (!at)
        return;
    at += strlen(GLOBALS_KEY);
    at += strspn(at, SPACE ":");
    if (*at++ != '{')
        return;
    while ((name = take_string(&at, arena)) && (value = take_string(&at, arena)))
        *ARENA_PUSH(arena, document->globals.list, document->globals.count) =
            (struct property){.name = name, .value = value};
}

/* It takes over the JSON. */
static void add_document(struct fio_documents *documents, json_t *json, const char *text,
                         size_t length, struct arena *arena)
{
    const json_t *clients = json_object_get(json, "client_stats");
    struct fio_document document = {json, clients ? clients : json_object_get(json, "jobs"),
                                    .time_ms = time_of(json)};

    list_globals(&document, text, length, arena);
    if (documents->count && is_snapshot_of(&documents->list[documents->count - 1], &document))
        json_decref(documents->list[--documents->count].json);
    *ARENA_PUSH(arena, documents->list, documents->count) = document;
}

/* A brace that begins a line, or an element of an array of documents; or else the text's end. */
static const char *next_object(const char *text)
{
    for (;; text += strcspn(text, "\n")) {
        text += strspn(text, SPACE BYTE_ORDER_MARK "[,");
        if (!*text || *text == '{')
            return text;
    }
}

int fio_documents_find(struct fio_documents *documents, const char *text, struct arena *arena,
                       struct error *err)
{
    while (*text) {
        const char *start = next_object(text), *next = start + (*start != '\0');
        json_error_t syntax;
        json_t *json = *start ? json_loads(start, JSON_DISABLE_EOF_CHECK, &syntax) : NULL;

        if (!json && *start && strchr("\"", next[strspn(next, SPACE)]))
            return fail(err, "its JSON is cut short or damaged (%s); run fio again", syntax.text);
        if (memmem(text, (size_t)(start - text), VERSION_KEY, strlen(VERSION_KEY))) {
            json_decref(json);
            return fail(err, "other text runs into the start of fio's JSON; remove it, so that "
                             "the first brace begins a line");
        }
        text = json ? start + syntax.position : next;
        if (json_object_get(json, "fio version"))
            add_document(documents, json, start, (size_t)(text - start), arena);
        else
            json_decref(json);
    }
    if (!documents->count)
        return fail(err, NOT_FIO "; run fio with --output-format=json");
    return 0;
}
