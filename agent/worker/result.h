/* Builds a trial's result from what its threads measured, job by job. */
#pragma once

#include "agent/worker/load/thread_group.h"

/* Fills in the result's jobs, its start_error, and the counters of the worker's own costs. */
void result_add_measurements(const struct thread_group *group, const struct layout *layout,
                             const uint64_t *create_times, Iolab__Result *result,
                             struct arena *arena);

/* Adds counters for the pages behind its buffers and mappings. Call it before they are freed. */
void result_add_residency(const struct thread_group *group, Iolab__Result *result,
                          struct arena *arena);
