/* What machines reached together, as the results of one made-up machine: their fleet. */
#pragma once

#include "controller/model/dataset.h"

/* Adds what it needs to the metrics of a dataset, before that is gathered. */
void totals_request(struct dataset *dataset);

/*
 * A trial of the totals is a round that the whole fleet ran together. A job's fleet is the machines
 * of its fullest round, and is named after them, so two fleets are one machine only if they have
 * the same members. The result refers to `parts`, and has no arena of its own.
 *
 * Percentiles cannot be added up. They are NAN, until they are read from merged histograms.
 */
struct dataset totals_make(struct dataset *parts, struct arena *arena);

/*
 * The first result whose job has no totals: in one run, or with NULL in any that is outside a pool.
 * A dataset that is not of totals has none.
 */
const struct batch *totals_left_out(const struct dataset *totals, const struct run *run);

/* A metric that is a percentile of latency, or of service time. For any other, `percent` is 0. */
struct percentile {
    double percent;
    bool of_service;
};

struct percentile totals_percentile(const struct metric *metric);
