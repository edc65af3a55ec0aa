/* Tells the user where iolab's deliberate differences from fio change what a plan measures. */
#pragma once

#include "controller/plan/draft.h"
#include "controller/plan/plan.h"

/* Adds at most one line to the plan's warnings. A job that sets like_fio, either way, is left out.
 */
void unlike_fio_warn(struct plan *plan, const struct draft *draft);
