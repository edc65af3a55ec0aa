/* All that a report shows. */
#pragma once

#include "controller/model/summary.h"

/* The percentiles that a report's page knows. */
#define REPORT_PERCENTILES 50, 75, 90, 99, 99.9, 99.99, 100

struct result_detail {
    double *typical; /* for each metric that is shown */
    double latencies[COUNT_OF(((double[]){REPORT_PERCENTILES}))]; /* NAN without a histogram */
};

/* One job and operation, over the machines of one architecture. */
struct arch_result {
    struct batches batches;
    const char *arch;
    size_t machines;
    double *typical; /* for each metric that is shown */
};

struct arch_results {
    struct arch_result *list;
    size_t count;
};

struct report {
    struct provenance provenance;
    const struct dataset *dataset;
    struct words conditions; /* each --where, as it was typed */
    const struct effects *effects;
    const struct summary *summary;
    struct causes causes;
    struct stall_causes stall_causes;
    struct warnings warnings;

    /* The rest is only for a page. */
    struct properties option_help; /* of the options that are swept, by their axes */
    size_t metric_count;           /* of the dataset's first, that are shown */
    bool lacks_metrics;            /* the usual ones are left out, to keep the file small */
    struct comparisons comparisons;
    struct result_detail *details; /* for each of the summary's results */
    struct arch_results arches;
    struct timelines timelines;
    size_t sampled_trials, most_runs;
    struct history_list histories;
};

static inline const struct run *report_latest_run(const struct report *report)
{
    return &report->provenance.runs.list[report->provenance.runs.count - 1].run;
}
