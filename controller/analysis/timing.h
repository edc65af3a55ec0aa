/* What happened when: stalls, and series over a trial's time. */
#pragma once

#include "controller/model/summary.h"

/* Finds their periods and their total. */
void timing_settle_stalls(struct stalls *stalls);

/*
 * Joins neighbouring intervals until there are `most`, and makes their amounts into rates; a level
 * keeps its highest. So that a stall is not averaged away, each of its ends may add one more.
 */
void timing_thin(struct series *series, size_t most, struct stalls stalls);
