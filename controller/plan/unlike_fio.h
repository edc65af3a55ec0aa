/* Tells the user where iolab's deliberate differences from fio change what a plan measures. */
#pragma once

#include "controller/plan/draft.h"
#include "controller/plan/plan.h"

/*
 * Adds at most one line to the plan's warnings. Jobs that set like_fio at all are left out.
 * `obstacle` is why like_fio cannot be had, or NULL.
 */
void unlike_fio_warn(struct plan *plan, const struct draft *draft, const char *obstacle);
