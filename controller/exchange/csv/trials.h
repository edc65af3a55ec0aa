/* The trials that the rows of one run of a CSV file make up. */
#pragma once

#include "controller/exchange/csv/cases.h"
#include "controller/model/import.h"

/* The rows have their cases. Gives the import its trials, in the file's order, and its rounds. */
int trials_assemble(const struct columns *columns, struct rows_of_run rows, struct import *import,
                    struct arena *arena, struct error *err);
