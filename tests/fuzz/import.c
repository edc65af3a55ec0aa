/* Any text is refused with a reason, or is a report of fio's that can be stored. */
#include "tests/fuzz/fuzz.h"

#include "controller/fio/bare.h"
#include "controller/fio/report.h"
#include "controller/fio/variants.h"
#include "controller/plan/encoding.h"
#include "controller/store/adopt.h"
#include "controller/store/open.h"

static struct store *store;

static int store_and_take_back(void *reports, struct error *err)
{
    json_t *labels = json_object();

    REQUIRE(adopt_reports(store, &(struct adoption){reports, "m", "lab", "", labels}, err) > 0,
            err->text);
    json_decref(labels);
    return -1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    const char *text = encoding_to_utf8((const char *)data, size, &arena);
    struct error err = {0};
    json_t *reports = fio_report_read(text ? text : "", &err);

    store = store ? store : store_open("import.db", STORE_WRITE, &err);
    REQUIRE(store && (json_array_size(reports) || err.text[0]), err.text);
    fio_bare_match(reports, NULL);
    fio_variants_find(reports);
    if (json_array_size(reports))
        (void)store_transaction(store, store_and_take_back, reports, &err);
    json_decref(reports);
    arena_free(&arena);
    return 0;
}
