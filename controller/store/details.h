/* What is too large for a dataset, and is read only when it is to be shown. */
#pragma once

#include "controller/model/summary.h"
#include "controller/store/store.h"
#include "proto/histogram.h"

/* Adds a trial's, or each machine's in a fleet's round. Returns whether all had one; or -1. */
int details_add_histogram(struct store *store, const struct batch *batch, size_t trial,
                          bool of_service, struct histogram *merged, struct error *err);

/* Overwrites `merged` with the batches' latencies. Returns how many trials had any; or -1. */
int64_t details_latencies(struct store *store, struct batches batches, struct histogram *merged,
                          struct error *err);

/* With no periods, and no total. */
int details_stalls(struct store *store, struct ids runs, struct stalls *stalls, struct arena *arena,
                   struct error *err);

/*
 * The trials that have samples, as yet without their series. The most telling come first: those
 * that failed, those that stalled, and then round by round.
 */
int details_timelines(struct store *store, struct ids runs, struct timelines *timelines,
                      struct arena *arena, struct error *err);

/* Gives one its series: the bytes that its jobs moved, its stalls, and the writeback counters. */
int details_series(struct store *store, struct timeline *timeline, struct arena *arena,
                   struct error *err);

/* When it started, in milliseconds since 1970; 0 if that is not known; or -1. */
int64_t details_trial_time(struct store *store, int64_t trial_id, struct error *err);
