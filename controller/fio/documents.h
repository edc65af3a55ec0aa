/* Finding the runs in a file of fio's: it may have other text, several runs, and snapshots. */
#pragma once

#include "controller/row.h"

#define NOT_FIO "it is neither fio's JSON nor an iolab export"

struct fio_global {
    const char *name, *value;
};

/* What fio printed at the end of one run. */
struct fio_document {
    json_t *json;
    double time_ms; /* NAN if it has none */

    /* Its "global options" in order, with the repeats that a JSON object cannot hold. */
    struct fio_global *globals;
    size_t global_count;
};

struct fio_documents {
    struct fio_document *list;
    size_t count;
    struct arena arena;
};

/* It finds at least one, or fails. Free them afterwards in either case. */
int fio_documents_find(struct fio_documents *documents, const char *text, struct error *err);
void fio_documents_free(struct fio_documents *documents);

/* A document's array with an entry for each thread, or for each group that fio merged. */
const json_t *fio_document_entries(const struct fio_document *document);
