#include "controller/commands/command.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "controller/fio/bare.h"
#include "controller/fio/report.h"
#include "controller/fio/variants.h"
#include "controller/fleet/home.h"
#include "controller/fleet/inventory.h"
#include "controller/output/console.h"
#include "controller/plan/encoding.h"
#include "controller/store/adopt.h"
#include "controller/store/copy.h"
#include "proto/files.h"

#define DEFAULT_MACHINE "fio"

static const struct column columns[] = {
    {.key = "file", .title = "file"},
    {.key = "run_id", .title = "run"},
    {.key = "outcome", .title = "outcome"},
    {0},
};

struct importer {
    struct invocation *call;
    struct store *store;
    struct arrival arrival;
    struct words exports;
    json_t **reports; /* of fio's, each with its `file` and its `place` on the command line */
    size_t report_count;
    json_t *rows;
};

static int name_machine(const json_t *report, const char *machine, struct error *err)
{
    const json_t *trials = json_object_get(report, "trials");
    const char *first = row_text(json_array_get(trials, 0), "machine");

    for (size_t i = 0; i < json_array_size(trials); i++)
        if (strcmp(row_text(json_array_get(trials, i), "machine"), first) != 0)
            return fail(err, "it has several clients, and --machine names one; drop it");
    for (size_t i = 0; i < json_array_size(trials); i++)
        json_object_set_new(json_array_get(trials, i), "machine", json_string(machine));
    return 0;
}

static int read_report(struct importer *importer, const char *path, const struct text *bytes,
                       struct error *err)
{
    struct arena arena = {0};
    const char *text = encoding_to_utf8(text_string(bytes), bytes->length, &arena);
    json_t *reports = fio_report_read(text ? text : "", err);
    int status = reports ? 0 : -1;

    for (size_t i = 0; !status && i < json_array_size(reports); i++) {
        json_t *report = json_incref(json_array_get(reports, i));

        json_object_set_new(report, "file", row_string(path));
        json_object_set_new(report, "place", json_integer((json_int_t)importer->report_count));
        *ARENA_PUSH(&importer->call->arena, importer->reports, importer->report_count) = report;
        if (importer->arrival.machine)
            status = name_machine(report, importer->arrival.machine, err);
    }
    json_decref(reports);
    arena_free(&arena);
    return status;
}

static int read_file(struct importer *importer, const char *path, struct error *err)
{
    bool from_stdin = !strcmp(path, "-");
    struct text bytes = {0};
    int status = from_stdin ? file_read_fd(STDIN_FILENO, MAX_REPORT_BYTES, &bytes)
                            : file_read(path, MAX_REPORT_BYTES, &bytes);
    int code = errno;

    if (copy_looks_like_export(bytes.data, bytes.length) && from_stdin) {
        status = fail(err, "an export cannot be read from a pipe; name its file");
    } else if (copy_looks_like_export(bytes.data, bytes.length)) {
        *ARENA_PUSH(&importer->call->arena, importer->exports.list, importer->exports.count) = path;
        status = 0;
    } else if (status && code == EFBIG) {
        status = fail(err, "it is past the limit of 64 MiB; import fewer jobs at a time");
    } else {
        status = status ? fail_code(err, code, "cannot read it")
                        : read_report(importer, path, &bytes, err);
    }
    text_free(&bytes);
    return status ? fail_at(err, "%s", from_stdin ? "stdin" : path) : 0;
}

static int oldest_first(const void *a, const void *b)
{
    const json_t *first = *(json_t *const *)a, *second = *(json_t *const *)b;
    int64_t gap = row_integer(first, "time_ms") - row_integer(second, "time_ms");

    gap = gap ? gap : row_integer(first, "place") - row_integer(second, "place");
    return (gap > 0) - (gap < 0);
}

static void add_row(const struct importer *importer, json_t *file, int64_t run_id, bool imported)
{
    json_array_append_new(importer->rows,
                          json_pack("{sO sI ss}", "file", file, "run_id", (json_int_t)run_id,
                                    "outcome", imported ? "imported" : "already there"));
}

static void say_warning(void *unused, json_t *row)
{
    (void)unused;
    console_say("warning: %s", row_text(row, "text"));
}

static int store_fresh(struct store *store, const struct adoption *adoption, struct error *err)
{
    json_t *stored = store_rows(store, "list_adopted_cases", NO_ARGS, err);
    int64_t id;

    if (!stored)
        return -1;
    fio_bare_match(adoption->reports, stored);
    json_decref(stored);
    fio_variants_find(adoption->reports);
    if ((id = adopt_reports(store, adoption, err)) < 0)
        return -1;
    return store_query(store, "list_adoption_warnings", ARGS(SQL_INT(id)),
                       &(struct row_visitor){.row = say_warning}, err);
}

/* Those that are new become the rounds of one run. */
static int store_reports(const struct importer *importer, struct error *err)
{
    json_t *fresh = json_array(), *digests = json_object();
    struct adoption adoption = {fresh, DEFAULT_MACHINE, importer->arrival.lab,
                                importer->call->command_line, importer->arrival.labels};
    int64_t id = 0;

    for (size_t i = 0; id >= 0 && i < importer->report_count; i++) {
        json_t *report = importer->reports[i];

        id = adopt_find(importer->store, report, err);
        if (!id && !json_object_get(digests, row_text(report, "digest"))) {
            json_object_set_new(digests, row_text(report, "digest"), json_true());
            json_object_set_new(report, "is_new", json_true());
            json_array_append(fresh, report);
        }
    }
    if (id >= 0 && json_array_size(fresh))
        id = store_fresh(importer->store, &adoption, err);
    for (size_t i = 0; id >= 0 && i < importer->report_count; i++) {
        json_t *report = importer->reports[i];

        id = adopt_find(importer->store, report, err);
        add_row(importer, json_object_get(report, "file"), id, json_object_get(report, "is_new"));
    }
    json_decref(fresh);
    json_decref(digests);
    return id < 0 ? -1 : 0;
}

static int store_all(void *context, struct error *err)
{
    const struct importer *importer = context;
    json_t *runs = importer->arrival.runs;
    int status = 0;

    for (size_t i = 0; !status && i < importer->exports.count; i++) {
        json_t *file = row_string(importer->exports.list[i]);

        json_array_clear(runs);
        status = copy_import(importer->store, importer->exports.list[i], &importer->arrival, err);
        for (size_t r = 0; r < json_array_size(runs); r++)
            add_row(importer, file, row_integer(json_array_get(runs, r), "run_id"),
                    json_is_true(json_object_get(json_array_get(runs, r), "imported")));
        json_decref(file);
    }
    return status ? -1 : store_reports(importer, err);
}

static int import_all(struct importer *importer, struct error *err)
{
    struct invocation *call = importer->call;
    struct keypair keys;

    if (!call->operands.count)
        return fail(err, "name the files: fio's JSON, or what `iolab export` wrote");
    if (importer->arrival.machine && inventory_check_name(importer->arrival.machine, err))
        return fail_at(err, "%s", "--machine");
    for (size_t i = 0; i < call->operands.count; i++)
        if (read_file(importer, call->operands.list[i], err))
            return fail(err, "%s. Nothing was imported", err->text);
    if (importer->report_count)
        qsort(importer->reports, importer->report_count, sizeof(json_t *), oldest_first);
    if (home_keys(&keys, err) || !(importer->store = invocation_open_store(call, STORE_WRITE, err)))
        return -1;
    importer->arrival.lab = home_lab(&keys, &call->arena);
    if (store_transaction(importer->store, store_all, importer, err))
        return fail(err, "%s. Nothing was imported", err->text);
    table_print(call->format, columns, importer->rows);
    return EXIT_DONE;
}

static int import(struct invocation *call, struct error *err)
{
    json_t *labels = invocation_pairs(call, "label", err);
    struct importer importer = {
        .call = call,
        .arrival = {NULL, invocation_value(call, "machine"), labels, json_array()},
        .rows = json_array(),
    };
    int code = labels ? import_all(&importer, err) : -1;

    for (size_t i = 0; i < importer.report_count; i++)
        json_decref(importer.reports[i]);
    json_decref(importer.arrival.runs);
    json_decref(importer.rows);
    json_decref(labels);
    store_close(importer.store);
    return code;
}

const struct command import_command = {
    .name = "import",
    .settings = "format db machine",
    .lists = "label",
    .most_operands = SIZE_MAX,
    .run = import,
};
