/* What a thread does between its start and its end: the ramp, loops, end_fsync and verify. */
#pragma once

#include "agent/worker/load/runner.h"

/* For a job without like_fio. It calls runner_begin when measuring starts. */
int passes_run(struct runner *runner, struct error *err);
