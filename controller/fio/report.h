/* Reading what fio prints with --output-format=json or json+. */
#pragma once

#include "controller/row.h"

#define MAX_REPORT_BYTES (64u << 20)

/*
 * Returns an array that the caller owns, or NULL. It has a report for each run of fio's in the
 * text. What fio did not record is absent. digest, version, time_ms, warnings, and trials, each
 * with machine (absent unless fio ran as a client), error, case_key, and jobs, each with name,
 * options, params, target, and results, each with direction, columns of the view `results`, and
 * buckets of [low, high, count]
 */
json_t *fio_report_read(const char *text, struct error *err);

void fio_report_warn(json_t *report, const char *format, ...) PRINTF(2);
