/* The page's data about results: their trials, typical figures and ratios, and the gaps. */
#pragma once

#include "common/json.h"
#include "controller/model/report.h"

void results_put(json_t *data, const struct report *report);

/* The page's name for a metric's unit. */
const char *results_quantity(const struct metric *metric);
