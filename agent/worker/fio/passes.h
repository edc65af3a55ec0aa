/*
 * A thread of a job with like_fio: pass after pass over its files, operation for operation as fio
 * 3.33 would go, oddities included. tests/system/test_differential.py holds it to that.
 */
#pragma once

#include "agent/worker/load/runner.h"

/* Once the runner's files and engine are open. */
struct fio_thread *fio_thread_new(struct runner *runner);

/* It calls runner_begin when measuring starts. */
int fio_thread_run(struct fio_thread *thread, struct error *err);
