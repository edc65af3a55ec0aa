/*
 * Prints the rows of a comparison. JSON and CSV have them as they are. People get a table for each
 * factor and metric, with the levels side by side, and then the findings in words.
 */
#pragma once

#include "controller/output/table.h"

/* Rows of one factor and metric are together. */
void comparison_print(enum format format, json_t *rows, double margin);
