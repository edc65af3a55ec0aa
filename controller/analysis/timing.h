/* What happened when: stalls, and series over a trial's time. */
#pragma once

#include "controller/model/summary.h"

/* Keeps the stalls of some trials, or with NULL all, and finds their periods and their total. */
void timing_settle_stalls(struct stalls *stalls, const struct ids *trials);

/* Joins intervals to leave at most `most`. A level keeps its peak, and an amount becomes a rate. */
void timing_thin(struct series *series, size_t most);
