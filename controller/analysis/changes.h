/* Where a noisy series steps to a new level and stays there, and where it slopes steadily. */
#pragma once

#include "common/alloc.h"
#include "controller/model/history.h"

/*
 * A level lasts at least two values, so one wild value is no change. A change must be beyond
 * `least_fall` or `least_rise`, and significant, allowing for having looked everywhere and for
 * neighbours that drift together. It fills `levels` with what each value would be without noise.
 */
struct changes changes_find(const double *values, size_t count, double least_fall,
                            double least_rise, double *levels, struct arena *arena);
