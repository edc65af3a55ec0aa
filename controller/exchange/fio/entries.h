/* For building the JSON of fio 3, from the other forms of fio's output or from iolab's results. */
#pragma once

#include "controller/exchange/fio/documents.h"

/* Adds a document that has no jobs yet. */
struct fio_document *entries_begin(struct fio_documents *documents, const char *version,
                                   const char *caveat, struct arena *arena);

/* Adds a job, in which each direction is still empty. */
json_t *entries_add_job(const struct fio_document *document, const char *name, int64_t group,
                        int64_t error);

/* The object under a key, which is made if there is none. */
json_t *entries_member(json_t *object, const char *key);

/* NAN is left out. */
void entries_set(json_t *object, const char *key, double number);
void entries_set_percentile(json_t *latency, double percent, double ns);

/* fio 2 counted in KiB and microseconds. This changes such a document into one of fio 3. */
void entries_modernise(const struct fio_document *document);
