/* What a series of the kernel's counters says: for a result, and about a stall. */
#pragma once

#include "agent/monitor/series.h"
#include "agent/monitor/stalls.h"
#include "common/alloc.h"

/* The series has a column for each `enum counter`. One that this machine lacks is left out. */
void counters_report(const struct series *series, Iolab__Result *result, struct arena *arena);

/* writeback, reclaim, compaction, device, cpu or unknown. */
const char *counters_likely_cause(const struct series *series, const Iolab__Job *job,
                                  const struct stall *stall);
