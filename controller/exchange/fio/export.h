/* A trial as fio's JSON+, which `import` reads back with the same figures. */
#pragma once

#include "controller/model/dataset.h"
#include "proto/histogram.h"

/* Call it before the dataset is gathered. */
void fio_export_request(struct dataset *dataset);

struct fio_export *fio_export_begin(const struct batch *batch, double time_ms);

/* Adds one job's operation. `latencies` is NULL if there is no histogram. */
void fio_export_add(struct fio_export *document, struct dataset *dataset, const struct batch *batch,
                    size_t trial, const struct histogram *latencies);

/* Frees the document, and returns its text, which the caller frees. */
char *fio_export_finish(struct fio_export *document);

bool fio_export_is_ours(const char *text);
