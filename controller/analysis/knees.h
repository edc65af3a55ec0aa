/* Finds the knee in each sweep of depth, threads or rate that has three levels or more. */
#pragma once

#include "controller/model/summary.h"

struct knees knees_find(struct figures_list results, struct arena *arena);
