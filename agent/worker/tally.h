/* Adds up what a crew's threads measured, job by job. */
#pragma once

#include "agent/worker/crew.h"

/* Fills in the result's jobs, its start_error, and the counters of the worker's own costs. */
void tally(const struct crew *crew, const struct layout *layout, const uint64_t *create_times,
           Iolab__Result *result, struct arena *arena);

/* Adds the counters of what its buffers and mappings really got. They must still be there. */
void tally_memory(const struct crew *crew, Iolab__Result *result, struct arena *arena);
