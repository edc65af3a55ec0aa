#include "controller/exchange/fio/report.h"

#include <inttypes.h>

#include "common/clock.h"
#include "common/map.h"
#include "common/units.h"
#include "controller/exchange/fio/entries.h"
#include "controller/exchange/fio/figures.h"
#include "controller/exchange/fio/globals.h"
#include "controller/exchange/fio/options.h"
#include "controller/exchange/fio/plain.h"
#include "controller/exchange/fio/terse.h"
#include "controller/exchange/merge.h"

#define LATEST_TIME_MS 253402300799000.0 /* the end of the year 9999 */
#define NOTABLE_SHARE 0.05               /* the margin within which compare sees no difference */

/* Of one document. */
struct reader {
    const struct fio_document *document;
    struct imported_source *source;
    struct arena *arena; /* for the source */
    struct arena scratch;
    struct map name_counts; /* how many jobs of each name each client has had so far */
};

static bool same_client(const json_t *a, const json_t *b)
{
    return !strcmp(member_text(a, "hostname"), member_text(b, "hostname")) &&
           member_integer(a, "port") == member_integer(b, "port");
}

/* Whether it is the sum that fio adds after its clients' entries. */
static bool is_total(const json_t *entry)
{
    return json_object_get(entry, "hostname") &&
           !strcmp(member_text(entry, "jobname"), "All clients");
}

static void add_options(struct properties *to, json_t *object, bool are_global, struct arena *arena)
{
    const char *name;
    json_t *value;

    json_object_foreach (object, name, value)
        if (!are_global || !fio_names_client(name))
            properties_set(
                to, name,
                json_is_string(value) ? json_string_value(value) : json_spell(value, arena), arena);
}

/* A job with only the options of an entry. Clients with different job files list globals apart. */
static struct fio_job options_of(const json_t *document, const json_t *entry, struct arena *arena)
{
    json_t *globals = json_object_get(document, "global options");
    struct fio_job job = {0};

    add_options(&job.options, globals, true, arena);
    for (size_t i = 0; i < json_array_size(globals); i++)
        if (same_client(json_array_get(globals, i), entry))
            add_options(&job.options, json_array_get(globals, i), true, arena);
    add_options(&job.options, json_object_get(entry, "job options"), false, arena);
    add_options(&job.own, json_object_get(entry, "job options"), false, arena);
    FOR_EACH (option, job.options)
        if (!properties_get(job.own, option->name))
            *ARENA_PUSH(arena, job.globals.list, job.globals.count) = *option;
    return job;
}

/* For each group of each client, a map of its jobs. Threads of a job share a name and options. */
static struct map group_entries(const struct fio_document *document, struct arena *arena)
{
    size_t count = json_array_size(document->entries);
    size_t last = count - 1 - is_total(json_array_get(document->entries, count - 1));
    struct map groups = {0};

    for (size_t i = 0; i < count; i++) {
        const json_t *entry = json_array_get(document->entries, i);
        struct fio_job like = options_of(document->json, entry, arena), *job;
        struct map *group;

        if (is_total(entry))
            continue;
        group = MAP_ITEM(&groups, struct map,
                         TUPLE(member_text(entry, "hostname"),
                               decimal(member_integer(entry, "port")).text,
                               decimal(member_integer(entry, "groupid")).text),
                         arena);
        job = MAP_ITEM(group, struct fio_job,
                       TUPLE(member_text(entry, "jobname"), options_as_key(like.options, arena)),
                       arena);
        if (!job->count)
            *job = like;
        *ARENA_PUSH(arena, job->list, job->count) = entry;
        job->is_last = i == last;
    }
    return groups;
}

/* A host goes by its name alone, unless it ran several servers. NULL if fio ran with no server. */
static const char *machine_of(const json_t *entry, const json_t *entries, struct arena *arena)
{
    const char *host = member_text(entry, "hostname");

    for (size_t i = 0; *host && i < json_array_size(entries); i++) {
        const json_t *other = json_array_get(entries, i);

        if (!strcmp(member_text(other, "hostname"), host) && !same_client(other, entry))
            return arena_printf(arena, "%s:%" PRId64, host, member_integer(entry, "port"));
    }
    return *host ? arena_strdup(arena, host) : NULL;
}

/* A name that a client repeats becomes NAME-2, NAME-3 and so on. */
static const char *unique_name(struct reader *reader, const json_t *entry)
{
    const char *name = member_text(entry, "jobname");
    size_t *count = MAP_ITEM(
        &reader->name_counts, size_t,
        TUPLE(member_text(entry, "hostname"), decimal(member_integer(entry, "port")).text, name),
        &reader->scratch);

    return ++*count > 1 ? arena_printf(reader->arena, "%s-%zu", name, *count)
                        : arena_strdup(reader->arena, name);
}

/*
 * group_reporting gives a group its first job's name and its last job's options, which may be true
 * of no other job in it. Those are kept apart, as the text of an option called last_job.
 */
static struct job describe_merged_group(struct reader *reader, struct fio_job *job)
{
    const json_t *own = json_object_get(job->list[0], "job options");
    struct job described;

    job->options = (struct properties){0};
    FOR_EACH (global, job->globals)
        if (strcmp(global->name, "rw") != 0 && strcmp(global->name, "bs") != 0)
            properties_set(&job->options, global->name, global->value, &reader->scratch);
    described = fio_options_read(job->options, reader->arena);
    properties_set(&described.options, "last_job", own ? json_spell(own, reader->arena) : "{}",
                   reader->arena);
    SOURCE_WARN(reader->source, reader->arena,
                "group_reporting merged unlike jobs as %s, so their options are unknown; its "
                "figures are the whole group's",
                member_text(job->list[0], "jobname"));
    return described;
}

/* Leaves in job->options only what its results bear out. */
static struct job describe(struct reader *reader, struct fio_job *job)
{
    bool is_trusted = reader->document->caveat || json_object_get(reader->document->json, OWN_KEY);
    const char *changes =
        is_trusted ? NULL : fio_globals_correct(job, reader->document->globals, &reader->scratch);
    struct job described = fio_options_read(job->options, reader->arena);

    if (!is_trusted && !fio_options_fit(described.params, job->results,
                                        member_number(job->list[0], "job_runtime") * 1e6))
        return describe_merged_group(reader, job);
    if (changes)
        SOURCE_WARN(reader->source, reader->arena,
                    "job %s is stored with %s, since not all the global options that fio lists "
                    "can be its own; use one [global], and no group_reporting over unlike jobs",
                    member_text(job->list[0], "jobname"), changes);
    return described;
}

static int add_job(struct reader *reader, struct imported_trial *trial, struct fio_job *job,
                   struct error *err)
{
    const json_t *first = job->list[0];
    const char *name = unique_name(reader, first);
    struct run_case *which = &trial->run_case;
    struct arena *arena = reader->arena;
    double left_out = fio_submission_share(first);

    if (!*member_text(first, "jobname"))
        return fail(err, "a job has no jobname, so " NOT_FIO);
    if (fio_figures_read(job, arena, err))
        return fail_at(err, "job %s", name);
    *ARENA_PUSH(arena, which->jobs, which->job_count) = describe(reader, job);
    which->jobs[which->job_count - 1].name = name;
    if (left_out > NOTABLE_SHARE)
        SOURCE_WARN(reader->source, reader->arena,
                    "the latencies of job %s are fio's clat, which leaves out submission, and "
                    "that took %s of the time; run fio with lat_percentiles=1 for the whole",
                    member_text(first, "jobname"), left_out > 0.5 ? "most" : "over 5%");
    FOR_EACH (result, job->results) {
        result->job = which->job_count - 1;
        result->target = *member_text(first, OWN_TARGET_KEY)
                             ? arena_strdup(arena, member_text(first, OWN_TARGET_KEY))
                             : fio_options_target(job->options, arena);
        *ARENA_PUSH(arena, trial->results.list, trial->results.count) = *result;
    }
    FOR_EACH (entry, *job) {
        int code = (int)member_integer(*entry, "error");

        if (code)
            trial->error = arena_printf(arena, "job %s: fio ended with error %d (%s)", name, code,
                                        strerror(code));
    }
    return 0;
}

static int add_trial(struct reader *reader, const struct map *jobs, struct error *err)
{
    const struct fio_job *first = jobs->items[0];
    struct imported_trials *trials = &reader->source->trials;
    struct imported_trial trial = {
        .machine = machine_of(first->list[0], reader->document->entries, reader->arena),
        .round = 1,
        .time_ms = trunc(reader->document->time_ms),
    };

    for (size_t i = 0; i < jobs->count; i++)
        if (add_job(reader, &trial, jobs->items[i], err))
            return -1;
    trial.run_case.key = fio_case_key(&trial.run_case, reader->arena);
    if (trial.error)
        trial.results.count = 0;
    *ARENA_PUSH(reader->arena, trials->list, trials->count) = trial;
    return 0;
}

static int read_document(struct fio_document *document, struct imported_source *source,
                         struct arena *arena, struct error *err)
{
    const char *version = member_text(document->json, "fio version");
    struct reader reader = {document, source, .arena = arena};
    struct map groups;
    int status;

    if (!*version)
        return fail(err, "it has no \"fio version\", so " NOT_FIO);
    if (text_starts_with(version, "fio-1.") && !document->caveat)
        return fail(err, "it is from %s, whose units differ; use fio 2 or later", version);
    if (text_starts_with(version, "fio-2.") && !document->caveat)
        entries_modernise(document);
    if (isnan(document->time_ms) && (document->caveat || text_starts_with(version, "fio-2.")))
        document->time_ms = (double)clock_ns(CLOCK_REALTIME) / MILLISECOND;
    if (document->caveat)
        SOURCE_WARN(source, arena, "%s", document->caveat);
    if (!(document->time_ms >= 0 && document->time_ms <= LATEST_TIME_MS))
        return fail(err, "it has no timestamp that can be a date; import it as fio wrote it");
    source->version = arena_strdup(arena, version);
    source->digest = source_digest(json_spell(document->json, &reader.scratch), arena);
    groups = group_entries(document, &reader.scratch);
    status = groups.count ? 0 : fail(err, "it has no jobs; check that fio ran");
    for (size_t i = 0; !status && i < groups.count; i++)
        status = add_trial(&reader, groups.items[i], err);
    arena_free(&reader.scratch);
    return status;
}

bool fio_report_is_in(const char *text)
{
    return *text == '{' || strstr(text, "\"fio version\"") || fio_terse_is_in(text) ||
           fio_plain_is_in(text);
}

int fio_report_read(const char *text, struct imported_sources *sources, struct arena *arena,
                    struct error *err)
{
    struct fio_documents documents = {0};
    struct arena scratch = {0};
    int status = (strstr(text, "\"fio version\"") ? fio_documents_find
                  : fio_terse_is_in(text)         ? fio_terse_read
                  : fio_plain_is_in(text)         ? fio_plain_read
                                          : fio_documents_find)(&documents, text, &scratch, err);

    for (size_t i = 0; i < documents.count; i++) {
        if (!status && read_document(&documents.list[i],
                                     ARENA_PUSH(arena, sources->list, sources->count), arena, err))
            status = documents.count > 1 ? fail_at(err, "its run %zu", i + 1) : -1;
        json_decref(documents.list[i].json);
    }
    arena_free(&scratch);
    return status;
}
