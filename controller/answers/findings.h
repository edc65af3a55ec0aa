/* What stored runs found, as several commands print it. `runs` is a selection's ids. */
#pragma once

#include "controller/output/table.h"
#include "controller/store/store.h"

/*
 * For people, each run's summary, phases, stalls and troubles. Otherwise the rows of `results`.
 * With `has_warned`, the warnings that were stored with the runs have just been told.
 */
int findings_print(struct store *store, const char *runs, enum format format, bool has_warned,
                   struct error *err);

/* The caller's rows: each stall, with the period at which its job's recur. `trials` may be NULL. */
json_t *findings_stalls(struct store *store, const char *runs, const char *trials,
                        struct error *err);

/* People are told only how many there are, if that is more than `most`. */
int findings_print_stalls(struct store *store, const char *runs, enum format format, size_t most,
                          struct error *err);

/* Fills a table from a named statement, and ends it. */
int findings_print_query(struct store *store, const char *name, const char *runs,
                         struct table *table, struct error *err);

struct row_visitor findings_into_table(struct table *table);

/* The length of all those stalls. Time in which several jobs of a trial stalled counts once. */
double findings_time_stalled(const json_t *stalls);
