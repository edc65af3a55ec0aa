/*
 * A job that is someone's program. Each of its threads looks after one copy: it releases it at the
 * trial's start, reads its output, and stops it if its time is up.
 */
#pragma once

#include "agent/worker/load/thread_group.h"

/* Gives each thread of such a job its `program`. Call it before any thread starts. */
int programs_start(const struct policy *policy, struct layout *layout, struct error *err);

/* The process that will execute it. */
pid_t program_process(const struct program *program);

/* On its thread, when it is due. On return, all that the program started is dead. */
int program_run(struct runner *runner, struct error *err);

/* Adds each job's captures to a result that has its jobs. Each is the mean over the copies. */
void programs_add_captures(const struct layout *layout, Iolab__Result *result, struct arena *arena);
