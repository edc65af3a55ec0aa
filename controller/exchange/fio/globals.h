/*
 * Which global options reached a job. fio lists those of every [global] section as one, although a
 * job inherits only from the sections above it. So the job's results have to decide.
 */
#pragma once

#include "controller/exchange/fio/documents.h"

/* Corrects job->options, given its document's `globals`. Returns what it changed, or NULL. */
const char *fio_globals_correct(struct fio_job *job, struct properties listed, struct arena *arena);
