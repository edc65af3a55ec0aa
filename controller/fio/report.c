#include "controller/fio/report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "controller/fio/figures.h"
#include "controller/fio/globals.h"
#include "controller/fio/settings.h"
#include "proto/bounds.h"
#include "proto/text.h"

#define LATEST_TIME_MS 253402300799000.0 /* the end of the year 9999 */
#define NOTABLE_SHARE 0.05               /* the margin within which compare sees no difference */

void fio_report_warn(json_t *report, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    json_array_append_new(json_object_get(report, "warnings"), json_vsprintf(format, arguments));
    va_end(arguments);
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

static bool is_total(const json_t *entry)
{
    return json_object_get(entry, "hostname") && !strcmp(row_text(entry, "jobname"), "All clients");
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

        if (!is_total(entry))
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
    const struct fio_document *document;
    const json_t *entries;
    json_t *report, *taken;
    struct arena arena;
};

/* fio gives a group its first job's name and its last job's options, which may fit no other. */
static json_t *read_merged_group(struct reader *reader, const json_t *entry)
{
    json_t *written = options_of(reader->document->json, entry), *job;
    json_t *own = json_object_get(entry, "job options");

    for (void *at = json_object_iter(own); at; at = json_object_iter_next(own, at))
        json_object_del(written, json_object_iter_key(at));
    json_object_del(written, "rw");
    json_object_del(written, "bs");
    job = fio_settings_read(written);
    json_object_set_new(json_object_get(job, "options"), "last_job",
                        json_string(own ? row_dump(own, &reader->arena) : "{}"));
    fio_report_warn(reader->report,
                    "group_reporting merged unlike jobs as %s, so their options are unknown; its "
                    "figures are the whole group's",
                    row_text(entry, "jobname"));
    json_decref(written);
    return job;
}

static bool is_last_job(const json_t *entries, const json_t *threads)
{
    size_t count = json_array_size(entries);

    count -= is_total(json_array_get(entries, count - 1));
    return json_array_get(entries, count - 1) ==
           json_array_get(threads, json_array_size(threads) - 1);
}

static json_t *read_settings(struct reader *reader, const json_t *threads, const json_t *results)
{
    const json_t *entry = json_array_get(threads, 0);
    struct fio_evidence evidence = {entry, results, json_array_size(threads),
                                    is_last_job(reader->entries, threads)};
    json_t *written = options_of(reader->document->json, entry), *job;
    struct text changed = {0};

    fio_globals_correct(written, reader->document, &evidence, &changed);
    job = fio_settings_read(written);
    if (!fio_settings_fit(job, results, row_number(entry, "job_runtime") * 1e6)) {
        json_decref(job);
        job = read_merged_group(reader, entry);
    } else if (changed.length) {
        fio_report_warn(reader->report,
                        "job %s is stored with %s, since not all the global options that fio lists "
                        "can be its own; use one [global], and no group_reporting over unlike jobs",
                        row_text(entry, "jobname"), changed.data);
    }
    text_free(&changed);
    json_decref(written);
    return job;
}

static int add_job(struct reader *reader, json_t *trial, const json_t *threads, struct error *err)
{
    const json_t *first = json_array_get(threads, 0);
    json_t *results = fio_figures_merge(threads, err),
           *job = read_settings(reader, threads, results);

    if (fio_figures_left_out(first) > NOTABLE_SHARE)
        fio_report_warn(reader->report,
                        "the latencies of job %s are fio's clat, which leaves out submission, and "
                        "that took %s of the time; run fio with lat_percentiles=1 for the whole",
                        row_text(first, "jobname"),
                        fio_figures_left_out(first) > 0.5 ? "most" : "over 5%");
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
    json_t *groups = sort_entries(reader->document->json, reader->entries, &reader->arena);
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

static int read_document(const struct fio_document *document, json_t *reports, struct error *err)
{
    struct reader reader = {document, fio_document_entries(document), NULL, NULL, {0}};
    XXH128_hash_t digest;
    const char *canonical;
    int status;

    if (check_heading(document->json, document->time_ms, err))
        return -1;
    canonical = row_dump(document->json, &reader.arena);
    digest = XXH3_128bits(canonical, strlen(canonical));
    reader.report = json_pack(
        "{so ss sI s[] s[]}", "digest",
        json_sprintf("%016" PRIx64 "%016" PRIx64, (uint64_t)digest.high64, (uint64_t)digest.low64),
        "version", row_text(document->json, "fio version"), "time_ms",
        (json_int_t)document->time_ms, "trials", "warnings");
    reader.taken = json_object();
    json_array_append_new(reports, reader.report);
    status = add_trials(&reader, json_object_get(reader.report, "trials"), err);
    json_decref(reader.taken);
    arena_free(&reader.arena);
    return status;
}

json_t *fio_report_read(const char *text, struct error *err)
{
    struct fio_documents documents;
    json_t *reports = json_array();
    int status = fio_documents_find(&documents, text, err);

    for (size_t i = 0; !status && i < documents.count; i++)
        if (read_document(&documents.list[i], reports, err))
            status = documents.count > 1 ? fail_at(err, "its run %zu", i + 1) : -1;
    fio_documents_free(&documents);
    if (!status)
        return reports;
    json_decref(reports);
    return NULL;
}
