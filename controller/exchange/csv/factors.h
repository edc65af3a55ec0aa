/* The columns of a sheet that hold names, and the part that each factor plays in the design. */
#pragma once

#include "controller/exchange/csv/columns.h"

/* For run, machine and job. If the sheet has that column, every row must have a name in it. */
int factors_read_names(struct columns *columns, const char *name, struct levels *levels,
                       struct arena *arena, struct error *err);

/* After those: gives `columns` its labels, facts and axes. It fails on one that holds figures. */
int factors_read(struct columns *columns, struct arena *arena, struct error *err);

/* Whether a column of that name is a factor. */
bool factors_may_be_called(const char *name);

/* The axis that has the most levels. There must be an axis. */
const struct levels *factors_widest(const struct columns *columns);
