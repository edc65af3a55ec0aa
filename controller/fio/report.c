#include "controller/fio/report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "controller/fio/figures.h"
#include "controller/fio/settings.h"
#include "proto/bounds.h"
#include "proto/text.h"

#define LATEST_TIME_MS 253402300799000.0 /* the end of the year 9999 */
#define NOT_FIO "it is neither fio's JSON nor an iolab export"

static const char *next_object(const char *text)
{
    for (const char *line = text; line; line = strchr(line + 1, '\n')) {
        const char *start = line + strspn(line, " \t\r\n");

        if (*start == '{')
            return start;
        if (!*start)
            break;
        line = start;
    }
    return NULL;
}

/* Other text may lie around it. With --status-interval there are several, and the last is whole. */
static json_t *last_document(const char *text, struct error *err)
{
    json_t *last = NULL;

    for (const char *start = next_object(text); start;) {
        json_error_t syntax;
        json_t *document = json_loads(start, JSON_DISABLE_EOF_CHECK, &syntax);
        bool looks_like_json = strchr("\"", start[1 + strspn(start + 1, " \t\r\n")]) != NULL;

        if (!document && looks_like_json) {
            json_decref(last);
            error_set(err, ERROR_FAILED, "its JSON is cut short or damaged (%s); run fio again",
                      syntax.text);
            return NULL;
        }
        if (document && last && !json_object_get(document, "fio version")) {
            json_decref(document);
        } else if (document) {
            json_decref(last);
            last = document;
        }
        start = next_object(start + (document ? syntax.position : 1));
    }
    if (!last)
        error_set(err, ERROR_FAILED, NOT_FIO "; run fio with --output-format=json");
    return last;
}

static bool same_client(const json_t *a, const json_t *b)
{
    return !strcmp(row_text(a, "hostname"), row_text(b, "hostname")) &&
           row_integer(a, "port") == row_integer(b, "port");
}

/* Clients with different job files each have their own global options. */
static json_t *options_of(const json_t *document, const json_t *entry)
{
    json_t *globals = json_object_get(document, "global options"), *all = json_object();

    json_object_update(all, globals);
    for (size_t i = 0; i < json_array_size(globals); i++)
        if (same_client(json_array_get(globals, i), entry))
            json_object_update(all, json_array_get(globals, i));
    json_object_del(all, "hostname");
    json_object_del(all, "port");
    json_object_update(all, json_object_get(entry, "job options"));
    return all;
}

static json_t *child(json_t *parent, const char *key, json_t *(*make)(void))
{
    if (!json_object_get(parent, key))
        json_object_set_new_nocheck(parent, key, make());
    return json_object_get(parent, key);
}

/* By client and group, then by job: the entries of a job's threads, which are merged. */
static json_t *sort_entries(const json_t *document, const json_t *entries, struct arena *arena)
{
    json_t *groups = json_object();

    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i), *options = options_of(document, entry);
        const char *name = row_text(entry, "jobname");
        const char *group =
            arena_printf(arena, "%s %" PRId64 " %" PRId64, row_text(entry, "hostname"),
                         row_integer(entry, "port"), row_integer(entry, "groupid"));

        if (!json_object_get(entry, "hostname") || strcmp(name, "All clients") != 0)
            json_array_append(child(child(groups, group, json_object),
                                    arena_printf(arena, "%s %s", name, row_dump(options, arena)),
                                    json_array),
                              entry);
        json_decref(options);
    }
    return groups;
}

/* A host goes by its name alone, unless it ran several servers. */
static json_t *machine_of(const json_t *entry, const json_t *entries)
{
    const char *host = row_text(entry, "hostname");

    for (size_t i = 0; *host && i < json_array_size(entries); i++) {
        const json_t *other = json_array_get(entries, i);

        if (!strcmp(row_text(other, "hostname"), host) && !same_client(other, entry))
            return json_sprintf("%s:%" PRId64, host, row_integer(entry, "port"));
    }
    return *host ? json_string(host) : NULL;
}

/* `taken` counts each client's jobs by name, so that a repeated name can be numbered. */
static json_t *unique_name(const json_t *entry, json_t *taken, struct arena *arena)
{
    const char *name = row_text(entry, "jobname");
    const char *key = arena_printf(arena, "%s %" PRId64 " %s", row_text(entry, "hostname"),
                                   row_integer(entry, "port"), name);
    int64_t count = row_integer(taken, key) + 1;

    json_object_set_new(taken, key, json_integer(count));
    return count > 1 ? json_sprintf("%s-%" PRId64, name, count) : json_string(name);
}

struct reader {
    const json_t *document, *entries;
    json_t *taken;
    struct arena arena;
    const char *merged; /* the name of a group of unlike jobs, if there is one */
};

/* fio gives a group its first job's name and its last job's options, which may fit no other. */
static json_t *read_settings(struct reader *reader, const json_t *entry, const json_t *results)
{
    json_t *written = options_of(reader->document, entry), *job = fio_settings_read(written);
    json_t *own = json_object_get(entry, "job options");

    if (!fio_settings_fit(job, results, row_number(entry, "job_runtime") * 1e6)) {
        for (void *at = json_object_iter(own); at; at = json_object_iter_next(own, at))
            json_object_del(written, json_object_iter_key(at));
        json_object_del(written, "rw");
        json_object_del(written, "bs");
        json_decref(job);
        job = fio_settings_read(written);
        json_object_set_new(json_object_get(job, "options"), "last_job",
                            json_string(own ? row_dump(own, &reader->arena) : "{}"));
        reader->merged = row_text(entry, "jobname");
    }
    json_decref(written);
    return job;
}

static int add_job(struct reader *reader, json_t *trial, const json_t *threads, struct error *err)
{
    const json_t *first = json_array_get(threads, 0);
    json_t *results = fio_figures_merge(threads, err), *job = read_settings(reader, first, results);

    json_array_append_new(child(trial, "jobs", json_array), job);
    json_object_set_new(job, "name", unique_name(first, reader->taken, &reader->arena));
    json_object_set_new(job, "results", results);
    json_object_set_new(trial, "machine", machine_of(first, reader->entries));
    for (size_t i = 0; i < json_array_size(threads); i++) {
        int code = (int)row_integer(json_array_get(threads, i), "error");

        if (code)
            json_object_set_new(trial, "error",
                                json_sprintf("job %s: fio ended with error %d (%s)",
                                             row_text(job, "name"), code, strerror(code)));
    }
    if (!*row_text(first, "jobname"))
        return fail(err, "a job has no jobname, so " NOT_FIO);
    return results ? 0 : fail_at(err, "job %s", row_text(job, "name"));
}

static int add_trials(struct reader *reader, json_t *trials, struct error *err)
{
    json_t *groups = sort_entries(reader->document, reader->entries, &reader->arena);
    int status = 0;

    for (void *g = json_object_iter(groups); g && !status; g = json_object_iter_next(groups, g)) {
        json_t *group = json_object_iter_value(g), *trial = json_object();

        json_array_append_new(trials, trial);
        for (void *j = json_object_iter(group); j && !status; j = json_object_iter_next(group, j))
            status = add_job(reader, trial, json_object_iter_value(j), err);
        json_object_set_new(trial, "case_key", fio_settings_key(json_object_get(trial, "jobs")));
    }
    json_decref(groups);
    if (!status && !json_array_size(trials))
        return fail(err, "it has no jobs; check that fio ran");
    return status;
}

static int check_heading(const json_t *document, double time_ms, struct error *err)
{
    const char *version = row_text(document, "fio version");

    if (!*version)
        return fail(err, "it has no \"fio version\", so " NOT_FIO);
    if (text_starts_with(version, "fio-1.") || text_starts_with(version, "fio-2."))
        return fail(err, "it is from %s, whose units differ; use fio 3 or later", version);
    if (!(time_ms >= 0 && time_ms <= LATEST_TIME_MS))
        return fail(err, "it has no timestamp that can be a date; import it as fio wrote it");
    return 0;
}

static json_t *read_document(const json_t *document, struct error *err)
{
    const json_t *clients = json_object_get(document, "client_stats");
    struct reader reader = {
        document, clients ? clients : json_object_get(document, "jobs"), json_object(), {0}, NULL};
    double seconds = row_number(document, "timestamp"),
           exact = row_number(document, "timestamp_ms");
    double time_ms = isnan(seconds) || floor(exact / 1000) == seconds ? exact : seconds * 1000;
    const char *canonical = row_dump(document, &reader.arena);
    XXH128_hash_t digest = XXH3_128bits(canonical, strlen(canonical));
    json_t *trials = json_array(), *report = NULL;

    if (!check_heading(document, time_ms, err) && !add_trials(&reader, trials, err))
        report = json_pack("{so ss sI sO ss*}", "digest",
                           json_sprintf("%016" PRIx64 "%016" PRIx64, (uint64_t)digest.high64,
                                        (uint64_t)digest.low64),
                           "version", row_text(document, "fio version"), "time_ms",
                           (json_int_t)time_ms, "trials", trials, "merged", reader.merged);
    json_decref(trials);
    json_decref(reader.taken);
    arena_free(&reader.arena);
    return report;
}

json_t *fio_report_read(const char *text, struct error *err)
{
    json_t *document = last_document(text, err);
    json_t *report = document ? read_document(document, err) : NULL;

    json_decref(document);
    return report;
}
