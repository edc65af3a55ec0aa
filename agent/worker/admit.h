/*
 * Whether a case is well formed and within the limits. A controller checks a plan more helpfully,
 * but the agent trusts none to have done so: the rest of the agent relies on this.
 */
#pragma once

#include "proto/error.h"
#include "proto/iolab.pb-c.h"

int admit_case(const Iolab__Case *workload, struct error *err);

/* Of a case that has been admitted. */
size_t case_thread_count(const Iolab__Case *workload);
