/*
 * Labels each job and case with only the levels that reached it. A level reaches the jobs whose
 * options it changes. It also reaches those that run beside one, or take over its files, and they
 * call it JOB.OPTION.
 */
#pragma once

#include "controller/plan/plan.h"

/* Once the plan has all its cases. */
void labels_set(struct plan *plan);
