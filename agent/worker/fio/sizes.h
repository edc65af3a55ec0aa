/* Which part of each file a thread uses, and how much it moves, exactly as fio decides it. */
#pragma once

#include "agent/worker/files/layout.h"
#include "agent/worker/fio/random.h"

/*
 * Sets the offset and length of one of the thread's extents, and its place in file_sizes. They are
 * measured in order. `size` is what the file has so far, and `random` draws from filesize.
 */
int fio_measure_extent(const Iolab__Job *job, struct thread_layout *thread, unsigned number,
                       uint64_t size, struct fio_random *random, struct error *err);

/* What fio makes of `size`, once all the extents are measured. */
uint64_t fio_pass_bytes(const Iolab__Job *job, const struct thread_layout *thread);
