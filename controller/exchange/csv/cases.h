/* The cases that the rows of one run of a CSV file fall into. */
#pragma once

#include "controller/exchange/csv/columns.h"
#include "controller/model/run.h"

struct row {
    size_t index;      /* in the sheet */
    size_t case_index; /* among its run's */
    size_t job;        /* its place in that case */
};

struct rows_of_run {
    struct row *list; /* in the file's order */
    size_t count;
};

/*
 * Gives the run its cases, and each row its case and job. The cases are in the order of their
 * levels, so that the level which the file has first is the baseline of every comparison.
 */
int cases_find(const struct columns *columns, struct rows_of_run rows, struct run *run,
               struct arena *arena, struct error *err);

/* What a row has in those columns. */
struct properties cases_levels(struct levels_list factors, size_t row, struct arena *arena);
