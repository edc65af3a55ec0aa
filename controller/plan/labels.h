/*
 * Labels each job and case with only the sweep levels that affect it. A level affects the jobs
 * whose options it changes. It also affects jobs that run beside one of those, or that take over
 * its files; in their labels it is called JOB.OPTION.
 */
#pragma once

#include "controller/plan/plan.h"

/* Once the plan has all its cases. */
void labels_set(struct plan *plan);
