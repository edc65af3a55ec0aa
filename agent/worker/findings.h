/* What some jobs find besides their measurements: a steady state, a depth, a count of errors. */
#pragma once

#include "agent/worker/load/thread_group.h"

/* The result has its jobs. It fails if all that a job did failed. */
int findings_add(const struct thread_group *group, Iolab__Result *result, struct arena *arena,
                 struct error *err);
