/* Where a noisy series steps to a new level and stays there. */
#pragma once

#include "common/alloc.h"
#include "controller/model/comparison.h"

/*
 * A level lasts at least two values, so one wild value is no change. A step must be significant,
 * allowing for having looked everywhere, and be beyond `least_fall` or `least_rise`.
 */
struct changes changes_find(const double *values, size_t count, double least_fall,
                            double least_rise, struct arena *arena);
