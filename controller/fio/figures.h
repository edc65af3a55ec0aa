/* fio's figures, as iolab's columns. */
#pragma once

#include "controller/row.h"

/* The `results` of report.h, from the entries of one job's threads. The caller owns it; or NULL. */
json_t *fio_figures_merge(const json_t *entries, struct error *err);

/* The share of an entry's whole latency that its results leave out, since it was in submission. */
double fio_figures_left_out(const json_t *entry);
