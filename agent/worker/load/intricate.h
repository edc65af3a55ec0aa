/*
 * The part of a source that only some jobs need, so that the others pay nothing for it: logs,
 * trims and mappings that come before a block, syncs of ranges, priorities, and files that are
 * opened as the job goes.
 */
#pragma once

#include "agent/worker/load/source.h"

/* Sets `is_intricate`. */
void intricate_init(struct source *source, struct arena *arena);

enum next intricate_next(struct source *source, uint64_t now, uint32_t file,
                         struct request *request);

void intricate_choose_priority(struct source *source, struct request *request);

/* If a block is still mapped, makes this the request that unmaps it. */
bool intricate_unmap(struct source *source, struct request *request);

/* Whether it is one of those that no engine takes. */
static inline bool request_is_for_the_loop(const struct request *request)
{
    return request->direction == DIR_TRIM || (request->direction == DIR_SYNC && request->is_range);
}
