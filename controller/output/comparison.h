/*
 * Prints the rows of a comparison. JSON and CSV have them as they are. People get a table for each
 * factor and metric, with a line for each level, and a few machines side by side.
 */
#pragma once

#include "controller/output/table.h"

/* Rows of one factor and metric are together. `unit_of` says how to write a metric's values. */
void comparison_print(enum format format, json_t *rows, enum unit (*unit_of)(const char *metric));
