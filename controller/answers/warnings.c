#include "controller/answers/warnings.h"

#include <string.h>

#include "controller/analysis/differences.h"
#include "controller/output/console.h"
#include "controller/output/sentences.h"
#include "proto/units.h"

#define MOST_OF_A_KIND 6
#define MOST_DIFFERENCES 5
#define MOST_STORED 24
#define DOUBTS "no_device cpu_bound cpu_shortage steal behind cached absorbed"

static const char *const doubts[] = {
    "the device saw little or none of the direct I/O, so this does not measure a disk; look for a "
    "filesystem in memory, holes, unwritten files or compression",
    "the job's thread saturated a CPU, so it measures the CPU as much as the device; raise numjobs",
    "the CPUs were saturated, and tasks waited for one; stop other work, or lower numjobs",
    "the hypervisor took a tenth of a CPU or more (steal time); use a quieter host",
    "the job fell behind its rate, so its latency is mostly backlog; see service_p50_ns, or lower "
    "the rate",
    "most reads came from the page cache; use direct=1 to measure the disk, or invalidate=0 if the "
    "cache is meant",
    "most writes stayed in the page cache, and did not reach the device in the measured time; use "
    "direct=1 to measure the disk, or invalidate=0 if the cache is meant",
};

static void add_doubt(void *warnings, json_t *row)
{
    size_t machines = (size_t)row_integer(row, "machines"),
           jobs = (size_t)row_integer(row, "job_count");
    size_t trials = (size_t)row_integer(row, "trials");
    struct text line = {0};

    text_printf(&line, "in %lld of %zu trial%s of ", (long long)row_integer(row, "doubted"), trials,
                plural(trials));
    text_printf(&line, jobs > 1 ? "%s and other jobs" : "%s", row_text(row, "job"));
    text_printf(&line, machines > 1 ? " on %s and other machines" : " on %s",
                row_text(row, "machine"));
    text_printf(&line, ", %s", doubts[words_find(DOUBTS, row_text(row, "doubt"))]);
    json_array_append_new(warnings, json_string(line.data));
    text_free(&line);
}

/* `said` has the sentences of one kind. Each is said once, and only so many are. */
static void add_once(json_t *warnings, json_t *said, const char *sentence)
{
    if (json_object_get(said, sentence))
        return;
    json_object_set_new(said, sentence, json_true());
    if (json_object_size(said) <= MOST_OF_A_KIND)
        json_array_append_new(warnings, json_string(sentence));
    else if (json_object_size(said) == MOST_OF_A_KIND + 1)
        json_array_append_new(warnings, json_string("there are more like that"));
}

static void add_stored(void *warnings, json_t *row)
{
    struct arena arena = {0};
    const char *machines =
        sentences_machines(row_text(row, "first_machine"), row_text(row, "last_machine"),
                           (size_t)row_integer(row, "machines"), &arena);

    if (json_array_size(warnings) < MOST_STORED)
        json_array_append_new(warnings, json_sprintf("%s%s%s", machines, *machines ? ": " : "",
                                                     row_text(row, "text")));
    else if (json_array_size(warnings) == MOST_STORED)
        json_array_append_new(warnings, json_string("the view `warnings` has more"));
    arena_free(&arena);
}

int warnings_of_runs(json_t *warnings, struct store *store, const char *runs, struct error *err)
{
    json_t *stored = json_array();
    int status = store_query(store, "list_warnings", ARGS(SQL_TEXT(runs)),
                             &(struct row_visitor){NULL, add_stored, stored}, err);

    json_array_extend(warnings, stored);
    json_decref(stored);
    return status;
}

static int warn_of_changed_facts(json_t *warnings, struct store *store, const char *runs,
                                 struct error *err)
{
    json_t *rows = store_rows(store, "list_changed_facts", ARGS(SQL_TEXT(runs)), err);
    json_t *said = json_object();
    struct arena arena = {0};

    for (size_t i = 1; i < json_array_size(rows); i++) {
        const json_t *before = json_array_get(rows, i - 1), *after = json_array_get(rows, i);

        if (row_integer(before, "run_id") == row_integer(after, "run_id") &&
            !strcmp(row_text(before, "machine"), row_text(after, "machine")))
            add_once(
                warnings, said,
                arena_printf(&arena, "%s changed during run %lld: %s", row_text(after, "machine"),
                             (long long)row_integer(after, "run_id"),
                             differences_spell(
                                 differences_of_facts(json_object_get(before, "params"),
                                                      json_object_get(after, "params"), &arena),
                                 MOST_DIFFERENCES, &arena)));
    }
    arena_free(&arena);
    json_decref(said);
    json_decref(rows);
    return rows ? 0 : -1;
}

int warnings_of_results(json_t *warnings, struct store *store, const char *runs, const char *trials,
                        struct error *err)
{
    if (warn_of_changed_facts(warnings, store, runs, err))
        return -1;
    return store_query(store, "list_doubts", ARGS(SQL_TEXT(runs), SQL_TEXT(trials)),
                       &(struct row_visitor){NULL, add_doubt, warnings}, err);
}

static void warn_of_differences(json_t *warnings, const struct pairs *pairs, struct arena *arena)
{
    json_t *said = json_object();

    for (size_t i = 0; i < pairs->count && json_object_size(said) <= MOST_OF_A_KIND; i++) {
        const struct pair *pair = &pairs->list[i];
        struct differences differences = differences_besides(pair, arena);

        if (differences.count)
            add_once(warnings, said,
                     arena_printf(arena, "%s %s and %s also differ in %s", pair->factor.name,
                                  pair->baseline.level, pair->other.level,
                                  differences_spell(differences, MOST_DIFFERENCES, arena)));
    }
    json_decref(said);
}

static void warn_of_pooled_facts(json_t *warnings, const struct pairs *pairs, struct arena *arena)
{
    json_t *said = json_object();

    for (size_t i = 0; i < 2 * pairs->count; i++) {
        const struct pair *pair = &pairs->list[i / 2];
        struct side side = i % 2 ? pair->other : pair->baseline;
        struct difference pooled = differences_within(side, pair->on_one_machine, arena);

        if (pooled.name)
            add_once(warnings, said,
                     arena_printf(arena,
                                  "%s %s pools trials under different %s (%s); choose one "
                                  "with --where %s=, or compare --by %s",
                                  pair->factor.name, side.level,
                                  strcmp(pooled.name, "kernel")
                                      ? arena_printf(arena, "values of %s", pooled.name)
                                      : "kernels",
                                  pooled.before, pooled.name, pooled.name));
    }
    json_decref(said);
}

/* A boot id is one running kernel's. */
static void warn_of_shared_hosts(json_t *warnings, const struct dataset *dataset,
                                 struct arena *arena)
{
    json_t *said = json_object(), *hosts = json_object();

    for (const struct batch *batch = dataset->batches; batch < dataset->batches + dataset->count;
         batch++) {
        if (!batch->boot_id || !*batch->boot_id || !strcmp(batch->boot_id, "unknown"))
            continue;
        if (!json_object_get(hosts, batch->boot_id))
            json_object_set_new(hosts, batch->boot_id, json_object());
        json_object_set_new(json_object_get(hosts, batch->boot_id), batch->machine, json_true());
    }
    for (void *at = json_object_iter(hosts); at; at = json_object_iter_next(hosts, at)) {
        json_t *machines = json_object_iter_value(at);
        void *first = json_object_iter(machines), *second = json_object_iter_next(machines, first);

        if (second)
            add_once(warnings, said,
                     arena_printf(arena, "%s share a host, so they are not independent machines",
                                  sentences_machines(json_object_iter_key(first),
                                                     json_object_iter_key(second),
                                                     json_object_size(machines), arena)));
    }
    json_decref(said);
    json_decref(hosts);
}

void warnings_of_pairs(json_t *warnings, const struct question *question, struct arena *arena)
{
    warn_of_differences(warnings, &question->pairs, arena);
    warn_of_pooled_facts(warnings, &question->pairs, arena);
    if (question->pairs.count)
        warn_of_shared_hosts(warnings, &question->dataset, arena);
}

void warnings_print(const json_t *warnings, enum format format)
{
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        const char *sentence = json_string_value(json_array_get(warnings, i));
        char *paragraph = xprintf("Warning: %s.", sentence);

        if (format == FORMAT_MARKDOWN)
            table_say_wrapped(format, true, paragraph);
        free(paragraph);
        console_say("warning: %s", sentence);
    }
}
