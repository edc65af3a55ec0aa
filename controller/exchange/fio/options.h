/* The options that fio says a job had, spelt as iolab stores its own. */
#pragma once

#include "controller/model/import.h"
#include "controller/plan/values.h"

/* A job with only its options and params, which are copies. */
struct job fio_options_read(struct properties written, struct arena *arena);

/* The device or the directory, so that two disks have two histories; or NULL. */
const char *fio_options_target(struct properties written, struct arena *arena);

/* False if a job with these params could not have given those results, in that much thread time. */
bool fio_options_fit(struct properties params, struct imported_results results, double thread_ns);

/* It is never the key of one of iolab's own cases. */
const char *fio_case_key(const struct run_case *which, struct arena *arena);

/* As value_read. False if iolab cannot read it, or if it depends on the machine, as $ncpus does. */
bool fio_value_read(const struct option *option, const char *text, struct value *value,
                    const char **note, struct arena *arena);

/* Whether an option is part of a case's key. */
bool fio_option_is_work(const char *name);

/* Whether a value of rw, which may be NULL, can do I/O in that direction. */
bool fio_pattern_has(const char *rw, enum direction direction);
