/* Whether a change of time is the cause of an effect, or the work itself has changed. */
#pragma once

#include "controller/analysis/work.h"

/* Given its total and parts, sets a cause's threads, reason and amounts, and `time_differs`. */
void reasons_judge(struct cause *cause, const struct work *work);
