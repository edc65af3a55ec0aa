#include "controller/cli/command.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "common/encoding.h"
#include "common/files.h"
#include "controller/exchange/csv/runs.h"
#include "controller/exchange/fio/bare.h"
#include "controller/exchange/fio/report.h"
#include "controller/exchange/merge.h"
#include "controller/fleet/home.h"
#include "controller/fleet/inventory.h"
#include "controller/output/text/console.h"
#include "controller/output/text/sentences.h"
#include "controller/store/copy.h"
#include "controller/store/import.h"

#define MAX_FILE_BYTES (64u << 20)

/* A row of the output: a source, or a run of an export or a CSV file, and what became of it. */
struct item {
    const char *file;
    const struct imported_source *source;
    struct csv_run *csv;
    size_t place; /* among the sources, as they were read */
    int64_t run_id;
    bool is_new;
};

struct items {
    struct item *list;
    size_t count;
};

struct importer {
    struct invocation *call;
    struct arena *arena;
    struct store *store;
    struct arrival arrival;
    struct words exports;
    const char *export; /* the one that is being copied */
    struct items copied, read, tabulated;
    struct map said; /* what is to be said once all is stored, each thing once */
};

static int name_machine(struct imported_trials trials, const char *first, const char *machine,
                        struct error *err)
{
    FOR_EACH (trial, trials) {
        if (!text_equal(trial->machine, first))
            return fail(err, "it has several machines, and --machine names one; drop it");
        trial->machine = machine;
    }
    return 0;
}

static void say_later(struct importer *importer, const char *text)
{
    *MAP_ITEM(&importer->said, const char *, TUPLE(text), importer->arena) = text;
}

static int read_fio(struct importer *importer, const char *path, const char *text,
                    struct error *err)
{
    struct imported_sources sources = {0};
    int status = fio_report_read(text, &sources, importer->arena, err);

    FOR_EACH (source, sources) {
        struct item item = {path, source, .place = importer->read.count};

        *ARENA_PUSH(importer->arena, importer->read.list, importer->read.count) = item;
        if (!status && importer->arrival.machine)
            status = name_machine(source->trials, source->trials.list->machine,
                                  importer->arrival.machine, err);
    }
    return status;
}

/* So that a column which was misunderstood is seen at once. */
static const char *describe_columns(const char *name, const struct csv_runs *runs,
                                    struct arena *arena)
{
    const struct {
        const char *role;
        struct words names;
    } parts[] = {
        {"axes", runs->axes}, {"facts of machines", runs->facts}, {"labels", runs->labels}};
    struct text line = {0};

    text_printf(&line, "%s is judged by %s", name, runs->metric->name);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].names.count)
            text_printf(&line, "; %s: %s", parts[i].role, spell_list(parts[i].names, ", ", arena));
    text_printf(&line, ".");
    if (runs->count > 1 && runs->axes.count && runs->list->import.run.rounds == 1)
        text_printf(&line, " If its column run counts repetitions, call it round to make one run.");
    return text_finish(&line, arena);
}

static int add_labels(struct importer *importer, const struct csv_runs *runs, struct run *run,
                      struct error *err)
{
    const struct words parts[] = {runs->axes, runs->facts, runs->labels};

    FOR_EACH (label, importer->arrival.labels) {
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            if (names_find(parts[i].list, parts[i].count, label->name) >= 0)
                return fail(err, "it has a column %s, and --label gives that too; drop the label",
                            label->name);
        properties_set(&run->labels, label->name, label->value, importer->arena);
    }
    return 0;
}

static int read_csv(struct importer *importer, const char *path, char *text, struct error *err)
{
    const char *slash = strrchr(path, '/'), *machine = importer->arrival.machine, *first;
    char *name = arena_strdup(importer->arena, slash               ? slash + 1
                                               : strcmp(path, "-") ? path
                                                                   : "stdin");
    struct csv_runs runs;

    text_scrub(name);
    if (csv_runs_read(text, name, &runs, importer->arena, err))
        return -1;
    first = runs.list->import.trials.list->machine;
    FOR_EACH (one, runs) {
        if (add_labels(importer, &runs, &one->import.run, err) ||
            (machine && name_machine(one->import.trials, first, machine, err)))
            return -1;
        *ARENA_PUSH(importer->arena, importer->tabulated.list, importer->tabulated.count) =
            (struct item){path, .csv = one};
    }
    if (importer->call->format->for_people)
        say_later(importer, describe_columns(name, &runs, importer->arena));
    return 0;
}

/* What is meant to be fio's goes to its reader even if it is damaged, for the better message. */
static int read_text(struct importer *importer, const char *path, const struct text *bytes,
                     struct error *err)
{
    struct arena scratch = {0};
    char *text = encoding_to_utf8(text_string(bytes), bytes->length, &scratch);
    int status;

    if (text_ends_with(path, ".json") || (text && fio_report_is_in(text)))
        status = read_fio(importer, path, text ? text : "", err);
    else if (text)
        status = read_csv(importer, path, text, err);
    else
        status =
            fail(err, "it is neither text nor an iolab export; save a spreadsheet as CSV in UTF-8");
    arena_free(&scratch);
    return status;
}

static int read_file(struct importer *importer, const char *path, struct error *err)
{
    bool from_stdin = !strcmp(path, "-");
    struct text bytes = {0};
    int status = from_stdin ? file_read_fd(STDIN_FILENO, MAX_FILE_BYTES, &bytes)
                            : file_read(path, MAX_FILE_BYTES, &bytes);
    int code = errno;

    if (copy_looks_like_export(bytes.data, bytes.length)) {
        *ARENA_PUSH(importer->arena, importer->exports.list, importer->exports.count) = path;
        status = from_stdin ? fail(err, "an export cannot be read from a pipe; name its file") : 0;
    } else if (status && code == EFBIG) {
        status = fail(err, "it is past the limit of 64 MiB; import fewer results at a time");
    } else {
        status = status ? fail_code(err, code, "cannot read it")
                        : read_text(importer, path, &bytes, err);
    }
    text_free(&bytes);
    return status ? fail_at(err, "%s", from_stdin ? "stdin" : path) : 0;
}

static int oldest_first(const void *a, const void *b)
{
    const struct item *first = a, *second = b;
    int order = COMPARE(first->source->trials.list->time_ms, second->source->trials.list->time_ms);

    return order ? order : COMPARE(first->place, second->place);
}

/* Returns the new run's id, or -1. */
static int64_t store_run(struct importer *importer, struct import *import, struct error *err)
{
    import->run.command = importer->call->command_line;
    import->run.lab = importer->arrival.lab;
    FOR_EACH (warning, import->run.warnings)
        say_later(importer, arena_printf(importer->arena, "warning: %s", *warning));
    return import_store(importer->store, import, err) ? -1 : import->run.id;
}

static int64_t merge_and_store(struct importer *importer, struct imported_sources fresh,
                               struct error *err)
{
    struct imported_sources stored = {0};
    struct import import;

    if (import_list_cases(importer->store, &stored, importer->arena, err))
        return -1;
    fio_bare_match(fresh, stored, importer->arena);
    import = sources_merge(fresh, TOOL_FIO, importer->arena);
    import.run.labels = importer->arrival.labels;
    return store_run(importer, &import, err);
}

/* Those that are new become one run. */
static int store_sources(struct importer *importer, struct error *err)
{
    struct imported_sources fresh = {0};
    struct map digests = {0};
    int64_t id;

    SORT(importer->read, oldest_first);
    FOR_EACH (item, importer->read) {
        if ((item->run_id = import_find(importer->store, item->source->digest, err)) < 0)
            return -1;
        item->is_new =
            !item->run_id && map_add(&digests, TUPLE(item->source->digest), importer->arena);
        if (item->is_new)
            *ARENA_PUSH(importer->arena, fresh.list, fresh.count) = *item->source;
    }
    id = fresh.count ? merge_and_store(importer, fresh, err) : 0;
    FOR_EACH (item, importer->read)
        item->run_id = item->run_id ? item->run_id : id;
    return id < 0 ? -1 : 0;
}

static int store_csv_runs(struct importer *importer, struct error *err)
{
    FOR_EACH (item, importer->tabulated) {
        struct import *import = &item->csv->import;

        item->run_id = import_find(importer->store, import->digests.list[0], err);
        item->is_new = !item->run_id;
        if (item->is_new)
            item->run_id = store_run(importer, import, err);
        if (item->run_id < 0)
            return -1;
    }
    return 0;
}

static void note_copied(void *context, int64_t run_id, bool is_new)
{
    struct importer *importer = context;

    *ARENA_PUSH(importer->arena, importer->copied.list, importer->copied.count) =
        (struct item){importer->export, .run_id = run_id, .is_new = is_new};
}

static int store_all(void *context, struct error *err)
{
    struct importer *importer = context;

    FOR_EACH (path, importer->exports) {
        importer->export = *path;
        if (copy_import(importer->store, *path, &importer->arrival, err))
            return -1;
    }
    return store_sources(importer, err) ? -1 : store_csv_runs(importer, err);
}

static void print_items(struct table *table, struct items items)
{
    FOR_EACH (item, items)
        table_add(
            table,
            CELLS(cell_text("file", "file", item->file),
                  cell_if_varied(cell_text(NULL, "its run",
                                           item->csv && item->csv->name ? item->csv->name : "")),
                  cell_whole("run_id", "run", (double)item->run_id, UNIT_PLAIN),
                  cell_text("outcome", "outcome", item->is_new ? "imported" : "already there")));
}

static int import(struct invocation *call, struct error *err)
{
    struct importer importer = {call, &call->arena,
                                .arrival = {.machine = invocation_value(call, "machine"),
                                            .note = note_copied,
                                            .context = &importer}};
    struct table table = {.format = call->format};
    struct keypair keys;
    int status;

    if (invocation_pairs(call, "label", &importer.arrival.labels, err))
        return -1;
    if (!call->operands.count)
        return fail(err, "name the files: CSV, fio's output, or what `iolab export` wrote");
    if (importer.arrival.machine && inventory_check_name(importer.arrival.machine, err))
        return fail_at(err, "%s", "--machine");
    FOR_EACH (path, call->operands)
        if (read_file(&importer, *path, err))
            return fail(err, "%s. Nothing was imported", err->text);
    if (home_keys(&keys, err) || !(importer.store = invocation_open_store(call, STORE_WRITE, err)))
        return -1;
    importer.arrival.lab = home_lab(&keys, &call->arena);
    status = store_transaction(importer.store, store_all, &importer, err);
    store_close(importer.store);
    if (status)
        return fail(err, "%s. Nothing was imported", err->text);
    for (size_t i = 0; i < importer.said.count; i++)
        console_say("%s", *(const char **)importer.said.items[i]);
    print_items(&table, importer.copied);
    print_items(&table, importer.read);
    print_items(&table, importer.tabulated);
    table_end(&table);
    return EXIT_DONE;
}

const struct command import_command = {
    .name = "import",
    .settings = "format db machine",
    .lists = "label",
    .most_operands = SIZE_MAX,
    .run = import,
};
