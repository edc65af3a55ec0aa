/* Where in a file fio's next read or write goes, and how long it is. */
#pragma once

#include "agent/worker/files/layout.h"
#include "agent/worker/fio/random.h"

struct fio_offsets *fio_offsets_new(const struct thread_layout *layout,
                                    const struct fio_seeds *seeds, struct arena *arena);

/* Starts its random numbers over. */
void fio_offsets_reseed(struct fio_offsets *offsets);

/* Back to the start of a file, with no block visited. */
void fio_offsets_rewind(struct fio_offsets *offsets, uint32_t file);

/*
 * Sets the offset and length of a request that has its file and direction. False if the file has
 * no more to give in this pass. Sets *wrapped if a time_based job went round to its start.
 */
bool fio_offsets_next(struct fio_offsets *offsets, struct request *request, bool *wrapped);
