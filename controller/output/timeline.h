/* Prints histories: for people a sparkline each and then their changes; otherwise the changes. */
#pragma once

#include "controller/output/table.h"
#include "proto/text.h"

/* The rows are those of answers/trends.h. */
void timeline_print(enum format format, json_t *trends);

/* Appends the bar for a value between `low` and `high`. */
void timeline_bar(double value, double low, double high, struct text *out);
