/* What a plan's changes cost, and so how its run is cut into blocks. */
#pragma once

#include "controller/plan/plan.h"

/* There are no blocks unless its cases differ in an option that is slow to change. */
struct blocking blocking_find(const struct plan *plan, const struct run *run, struct arena *arena);

/* How many rounds a block has, in a run of so many; 0 for one that goes on until it knows. */
unsigned blocking_choose_rounds(unsigned rounds);
