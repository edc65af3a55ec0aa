/* Which part of a file a thread uses. For like_fio, see agent/worker/fio/sizes.h. */
#pragma once

#include "agent/engines/engine.h"

/*
 * Sets the extent's offset and length, and how long the file must be. `known_size` is 0 for a file
 * yet to be made.
 */
int extent_measure(const Iolab__Job *job, unsigned clone, unsigned number, uint64_t known_size,
                   struct engine_file *extent, uint64_t *file_size, struct error *err);
