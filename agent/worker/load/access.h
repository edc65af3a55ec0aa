/* Opening a thread's files as its job asks, and advising the kernel about them. */
#pragma once

#include "agent/worker/files/layout.h"

/* Sets the extent's descriptor. One that is open already keeps its number. */
int access_open(const Iolab__Job *job, const struct thread_layout *thread, size_t index,
                struct error *err);

/* Obeys `invalidate`. */
int access_invalidate(const Iolab__Job *job, const struct thread_layout *thread, size_t index,
                      struct error *err);

/* Whatever the job says, unless the file is shut. */
int access_drop_cache(const struct engine_file *file, struct error *err);
