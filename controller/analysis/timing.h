/* What happened when: stalls, and series over a trial's time. */
#pragma once

#include "controller/model/summary.h"

/* Finds their periods and their total. */
void timing_settle_stalls(struct stalls *stalls);

/* Joins intervals to leave at most `most`. A level keeps its peak, and an amount becomes a rate. */
void timing_thin(struct series *series, size_t most);
