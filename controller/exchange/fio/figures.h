/* fio's figures, as iolab's results. */
#pragma once

#include "controller/exchange/fio/documents.h"

/* Adds up a job's threads, and gives it a result for each direction in which it did anything. */
int fio_figures_read(struct fio_job *job, struct arena *arena, struct error *err);

/* The share of an entry's latency that its results leave out, because it was in submission. */
double fio_submission_share(const json_t *entry);
