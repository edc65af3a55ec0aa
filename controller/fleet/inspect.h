/* Whether what an agent sent hangs together. The store relies on this. */
#pragma once

#include "common/alloc.h"
#include "controller/model/run.h"
#include "proto/iolab.pb-c.h"

int inspect_result(const Iolab__Result *result, size_t job_count, bool may_measure_nothing,
                   struct error *err);

/* A status from a later version is not known to be a success. */
enum trial_status inspect_status(Iolab__Status status);

/* A short text that is the same whenever the facts are. They change those of `base`, if any. */
char *inspect_digest_facts(const char *base, Iolab__Fact *const *facts, size_t count,
                           struct arena *arena);
