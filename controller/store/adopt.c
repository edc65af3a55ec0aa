#include "controller/store/adopt.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "proto/text.h"

struct adopter {
    struct store *store;
    const struct adoption *adoption;
    int64_t run_id;
    json_t *cases, *boots; /* their ids, by what they are */
};

static struct argument field(const json_t *row, const char *key)
{
    const json_t *value = json_object_get(row, key);

    if (json_is_integer(value))
        return SQL_INT(json_integer_value(value));
    return json_is_real(value) ? SQL_REAL(json_real_value(value))
                               : SQL_TEXT(json_string_value(value));
}

int64_t adopt_find(struct store *store, const json_t *report, struct error *err)
{
    return store_integer(store, "find_source", ARGS(field(report, "digest")), err);
}

static int64_t insert_case(const struct adopter *adopter, const json_t *trial, struct arena *arena,
                           struct error *err)
{
    const json_t *jobs = json_object_get(trial, "jobs");
    size_t position = json_object_size(adopter->cases);
    int64_t id = store_insert(adopter->store, "insert_case",
                              ARGS(SQL_INT(adopter->run_id), SQL_INT(position), SQL_INT(position),
                                   field(trial, "variant"),
                                   SQL_TEXT(row_dump(json_object_get(trial, "levels"), arena)),
                                   field(trial, "case_key")),
                              err);

    for (size_t i = 0; id >= 0 && i < json_array_size(jobs); i++) {
        const json_t *job = json_array_get(jobs, i);

        if (store_execute(adopter->store, "insert_job",
                          ARGS(SQL_INT(id), SQL_INT(i), field(job, "name"), SQL_NULL,
                               SQL_TEXT(row_dump(json_object_get(job, "options"), arena)),
                               SQL_TEXT(row_dump(json_object_get(job, "params"), arena)),
                               field(job, "variant"),
                               SQL_TEXT(row_dump(json_object_get(job, "levels"), arena))),
                          err))
            return -1;
    }
    return id;
}

static int64_t find_case(const struct adopter *adopter, const json_t *trial, struct error *err)
{
    const json_t *jobs = json_object_get(trial, "jobs");
    struct arena arena = {0};
    struct text key = {0};
    int64_t id;

    for (size_t i = 0; i < json_array_size(jobs); i++)
        text_printf(&key, "%s %s\n", row_text(json_array_get(jobs, i), "name"),
                    row_dump(json_object_get(json_array_get(jobs, i), "options"), &arena));
    id = row_integer(adopter->cases, text_string(&key));
    if (!id) {
        id = insert_case(adopter, trial, &arena, err);
        json_object_set_new(adopter->cases, text_string(&key), json_integer(id));
    }
    text_free(&key);
    arena_free(&arena);
    return id;
}

static int64_t find_boot(const struct adopter *adopter, const char *machine, struct error *err)
{
    if (!json_object_get(adopter->boots, machine))
        json_object_set_new_nocheck(
            adopter->boots, machine,
            json_integer(store_insert(
                adopter->store, "insert_boot",
                ARGS(SQL_INT(adopter->run_id), SQL_TEXT(machine), SQL_NULL, SQL_NULL), err)));
    return row_integer(adopter->boots, machine);
}

static int insert_result(struct store *store, int64_t trial_id, size_t position, const json_t *job,
                         const json_t *result, struct error *err)
{
    const json_t *buckets = json_object_get(result, "buckets");

    for (size_t i = 0; i < json_array_size(buckets); i++) {
        json_int_t low = 0, high = 0, count = 0;

        json_unpack(json_array_get(buckets, i), "[III]", &low, &high, &count);
        if (store_execute(store, "insert_bucket",
                          ARGS(SQL_INT(trial_id), SQL_INT(position), field(result, "direction"),
                               SQL_INT(0), SQL_INT(low), SQL_INT(high), SQL_INT(count)),
                          err))
            return -1;
    }
    return store_execute(
        store, "insert_result",
        ARGS(SQL_INT(trial_id), SQL_INT(position), field(result, "direction"), field(job, "target"),
             SQL_NULL, field(result, "ops"), field(result, "bytes"), field(result, "duration_ns"),
             field(result, "lat_mean_ns"), field(result, "lat_p50_ns"), field(result, "lat_p99_ns"),
             field(result, "lat_p999_ns"), field(result, "lat_max_ns"), SQL_NULL, SQL_NULL,
             field(result, "cpu_ns_per_op"), SQL_NULL, SQL_NULL),
        err);
}

static int insert_trial(const struct adopter *adopter, const json_t *report, size_t round,
                        const json_t *trial, struct error *err)
{
    const json_t *jobs = json_object_get(trial, "error") ? NULL : json_object_get(trial, "jobs");
    const char *named = row_text(trial, "machine");
    const char *machine = *named ? named : adopter->adoption->machine;
    int64_t case_id = find_case(adopter, trial, err), id = -1;
    int64_t boot = case_id < 0 ? -1 : find_boot(adopter, machine, err);

    if (boot >= 0)
        id = store_insert(adopter->store, "adopt_trial",
                          ARGS(SQL_INT(case_id), SQL_TEXT(machine), SQL_INT(round),
                               field(trial, "error"), SQL_INT(boot), field(report, "time_ms")),
                          err);
    for (size_t j = 0; id >= 0 && j < json_array_size(jobs); j++) {
        const json_t *job = json_array_get(jobs, j), *results = json_object_get(job, "results");

        for (size_t r = 0; r < json_array_size(results); r++)
            if (insert_result(adopter->store, id, j, job, json_array_get(results, r), err))
                return -1;
    }
    return id < 0 ? -1 : 0;
}

static const char *digest_of_all(const json_t *reports, struct arena *arena)
{
    XXH128_hash_t digest = {0, 0};

    for (size_t i = 0; i < json_array_size(reports); i++) {
        const char *own = row_text(json_array_get(reports, i), "digest");

        digest = XXH3_128bits_withSeed(own, strlen(own), digest.low64);
    }
    return arena_printf(arena, "%016" PRIx64 "%016" PRIx64, (uint64_t)digest.high64,
                        (uint64_t)digest.low64);
}

/* Its UUID follows from the files, so that two labs which import them have one run. */
static int64_t insert_run(struct store *store, const struct adoption *adoption, struct error *err)
{
    const json_t *first = json_array_get(adoption->reports, 0);
    const json_t *trial = json_array_get(json_object_get(first, "trials"), 0);
    struct arena arena = {0};
    const char *hex = digest_of_all(adoption->reports, &arena);
    int64_t id =
        store_insert(store, "adopt_run",
                     ARGS(SQL_TEXT(arena_printf(&arena, "%.8s-%.4s-8%.3s-8%.3s-%.12s", hex, hex + 8,
                                                hex + 13, hex + 17, hex + 20)),
                          field(first, "version"), field(first, "time_ms"),
                          field(json_array_get(json_object_get(trial, "jobs"), 0), "name"),
                          SQL_TEXT(adoption->command), SQL_INT(json_array_size(adoption->reports)),
                          SQL_TEXT(row_dump(adoption->labels, &arena)), SQL_TEXT(adoption->lab)),
                     err);

    arena_free(&arena);
    return id;
}

int64_t adopt_reports(struct store *store, const struct adoption *adoption, struct error *err)
{
    struct adopter adopter = {store, adoption, insert_run(store, adoption, err), json_object(),
                              json_object()};
    int status = adopter.run_id < 0;

    for (size_t i = 0; !status && i < json_array_size(adoption->reports); i++) {
        const json_t *report = json_array_get(adoption->reports, i);
        const json_t *trials = json_object_get(report, "trials");
        const json_t *warnings = json_object_get(report, "warnings");

        status = store_execute(store, "insert_source",
                               ARGS(field(report, "digest"), SQL_INT(adopter.run_id)), err);
        for (size_t w = 0; !status && w < json_array_size(warnings); w++)
            status = store_execute(store, "insert_warning",
                                   ARGS(SQL_INT(adopter.run_id), SQL_NULL,
                                        SQL_TEXT(json_string_value(json_array_get(warnings, w)))),
                                   err);
        for (size_t t = 0; !status && t < json_array_size(trials); t++)
            status = insert_trial(&adopter, report, i + 1, json_array_get(trials, t), err);
    }
    json_decref(adopter.cases);
    json_decref(adopter.boots);
    if (status || store_execute(store, "finish_adoption", ARGS(SQL_INT(adopter.run_id)), err))
        return -1;
    return adopter.run_id;
}
