/* Takes a question to the store, and what that holds to the analysis. It prints no results. */
#pragma once

#include "controller/cli/question.h"
#include "controller/model/summary.h"

struct study {
    struct question question;
    struct store *store;
    struct ids runs;
    bool is_unasked;       /* nobody asked for a comparison, so there being none goes unsaid */
    bool shows_only_pairs; /* so a run that is in none is not warned of */

    struct pairs pairs;
    const char *levels; /* those that there are, spelt out, if they make no pair */
    struct comparison comparison;
    struct warnings warnings;
};

/* Reads --metric, --margin and --against. End the study whether this succeeds or not. */
int study_begin(struct study *study, struct invocation *call, struct store *store, struct ids runs,
                struct error *err);
void study_end(struct study *study);

/* Has `work` study the runs that the operands name. Returns what that does. */
int study_perform(struct invocation *call, int (*work)(struct study *study, struct error *err),
                  struct error *err);

/* Reads the results that --where, --against and --totals ask for. Add to the metrics first. */
int study_gather(struct study *study, bool with_gaps, struct error *err);

/* The latest runs of the same cases, likewise added up. `until` is a date, or NULL. */
int study_gather_past(struct study *study, size_t most_runs, const char *until,
                      struct dataset *past, struct error *err);

/* Keeps those of the runs that have a trial which meets every --where. It needs no study. */
int study_narrow_runs(struct invocation *call, struct store *store, struct ids *runs,
                      struct error *err);

/* Gathers, pairs and judges them, and finds all that is to be warned of. */
int study_compare(struct study *study, struct error *err);

/*
 * After that: its comparison, and then one for each further metric among the dataset's first
 * `metric_count`, as if that alone had been asked for.
 */
int study_compare_each(struct study *study, size_t metric_count, struct comparisons *each,
                       struct error *err);

/* It says so itself, unless it `is_unasked`. */
void study_say_if_no_pairs(const struct study *study);

/* Of the dataset, or of one run's part of it. The summary needs the metrics of summary_request. */
int study_stalls(struct study *study, const struct dataset *part, struct stalls *stalls,
                 struct error *err);
int study_summarise(struct study *study, struct dataset *part, struct summary *summary,
                    struct error *err);

/* Gives the summary's totals their percentiles, from histograms, which are slow to read. */
int study_merge_latencies(struct study *study, struct summary *summary, struct error *err);
