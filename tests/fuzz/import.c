/* Any text is refused with a reason, or is a report of fio's or a CSV file that can be stored. */
#include "tests/fuzz/fuzz.h"

#include "common/encoding.h"
#include "controller/exchange/csv/runs.h"
#include "controller/exchange/fio/bare.h"
#include "controller/exchange/fio/report.h"
#include "controller/exchange/merge.h"
#include "controller/store/import.h"

static struct store *store;

static int store_and_roll_back(void *import, struct error *err)
{
    REQUIRE(!import_store(store, import, err), err->text);
    return -1;
}

static void try_csv(char *text, struct arena *arena)
{
    struct error err = {0};
    struct csv_runs runs;
    int status = csv_runs_read(text, "a.csv", &runs, arena, &err);

    REQUIRE(status ? err.text[0] != '\0' : runs.count > 0, err.text);
    for (size_t i = 0; !status && i < runs.count; i++) {
        runs.list[i].import.run.lab = "lab";
        (void)store_transaction(store, store_and_roll_back, &runs.list[i].import, &err);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    char *text = encoding_to_utf8((const char *)data, size, &arena);
    struct imported_sources sources = {0};
    struct error err = {0};
    int status = fio_report_read(text ? text : "", &sources, &arena, &err);

    store = store ? store : store_open("import.db", STORE_WRITE, &err);
    REQUIRE(store && (status ? err.text[0] != '\0' : sources.count > 0), err.text);
    if (!status) {
        struct import import;

        fio_bare_match(sources, (struct imported_sources){0}, &arena);
        import = sources_merge(sources, TOOL_FIO, &arena);
        import.run.command = "";
        import.run.lab = "lab";
        (void)store_transaction(store, store_and_roll_back, &import, &err);
    }
    if (text)
        try_csv(text, &arena);
    arena_free(&arena);
    return 0;
}
