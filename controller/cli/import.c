#include "controller/cli/command.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "common/encoding.h"
#include "common/files.h"
#include "controller/exchange/fio/bare.h"
#include "controller/exchange/fio/report.h"
#include "controller/exchange/merge.h"
#include "controller/fleet/home.h"
#include "controller/fleet/inventory.h"
#include "controller/output/text/console.h"
#include "controller/store/copy.h"
#include "controller/store/import.h"

#define MAX_FILE_BYTES (64u << 20)

/* A row of the output: a source, or a run of an export, and what became of it. */
struct item {
    const char *file;
    const struct imported_source *source;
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
    struct items copied, read;
};

static int name_machine(struct imported_source *source, const char *machine, struct error *err)
{
    const char *first = source->trials.list->machine;

    FOR_EACH (trial, source->trials) {
        if (!text_equal(trial->machine, first))
            return fail(err, "it has several clients, and --machine names one; drop it");
        trial->machine = machine;
    }
    return 0;
}

static int read_sources(struct importer *importer, const char *path, const struct text *bytes,
                        struct error *err)
{
    struct arena scratch = {0};
    const char *text = encoding_to_utf8(text_string(bytes), bytes->length, &scratch);
    struct imported_sources sources = {0};
    int status = fio_report_read(text ? text : "", &sources, importer->arena, err);

    arena_free(&scratch);
    FOR_EACH (source, sources) {
        struct item item = {path, source, .place = importer->read.count};

        *ARENA_PUSH(importer->arena, importer->read.list, importer->read.count) = item;
        if (!status && importer->arrival.machine)
            status = name_machine(source, importer->arrival.machine, err);
    }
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
        status = fail(err, "it is past the limit of 64 MiB; import fewer jobs at a time");
    } else {
        status = status ? fail_code(err, code, "cannot read it")
                        : read_sources(importer, path, &bytes, err);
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
static int64_t store_run(const struct importer *importer, struct imported_sources fresh,
                         struct error *err)
{
    struct imported_sources stored = {0};
    struct import import;

    if (import_list_cases(importer->store, &stored, importer->arena, err))
        return -1;
    fio_bare_match(fresh, stored, importer->arena);
    import = sources_merge(fresh, TOOL_FIO, importer->arena);
    import.run.command = importer->call->command_line;
    import.run.lab = importer->arrival.lab;
    import.run.labels = importer->arrival.labels;
    if (import_store(importer->store, &import, err))
        return -1;
    FOR_EACH (warning, import.run.warnings)
        console_say("warning: %s", *warning);
    return import.run.id;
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
    id = fresh.count ? store_run(importer, fresh, err) : 0;
    FOR_EACH (item, importer->read)
        item->run_id = item->run_id ? item->run_id : id;
    return id < 0 ? -1 : 0;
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
    return store_sources(importer, err);
}

static void print_items(struct table *table, struct items items)
{
    FOR_EACH (item, items)
        table_add(table, CELLS(cell_text("file", "file", item->file),
                               cell_whole("run_id", "run", (double)item->run_id, UNIT_PLAIN),
                               cell_text("outcome", "outcome",
                                         item->is_new ? "imported" : "already there")));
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
        return fail(err, "name the files: fio's JSON, or what `iolab export` wrote");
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
    print_items(&table, importer.copied);
    print_items(&table, importer.read);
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
