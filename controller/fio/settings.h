/* The options that fio says a job had, spelt as iolab stores its own. The caller owns the JSON. */
#pragma once

#include "controller/row.h"

/* A job of report.h, with its options, params and target. */
json_t *fio_settings_read(json_t *written);

/* The case key of a group of such jobs. It is never one of iolab's own. */
json_t *fio_settings_key(const json_t *jobs);

/* Whether a value of rw, which may be empty, does any "read" or "write". */
bool fio_pattern_has(const char *rw, const char *direction);

/* False if such a job could not have given those results, in that much thread time. */
bool fio_settings_fit(const json_t *job, const json_t *results, double thread_ns);
