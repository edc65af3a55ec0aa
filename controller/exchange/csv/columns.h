/* What the columns of a sheet mean, with their cells read and checked. */
#pragma once

#include "controller/exchange/csv/sheet.h"
#include "controller/model/metric.h"
#include "proto/operation.h"

#define UNSET "unset" /* the level of a missing cell */

/* A column of names. One that the file lacks has a single level. */
struct levels {
    const char *name;
    struct words words; /* in the order in which the file first has them */
    uint32_t *codes;    /* for each row, its place among those */
};

struct levels_list {
    struct levels *list; /* by name */
    size_t count;
};

struct columns {
    const struct sheet *sheet;
    struct levels run, machine, job; /* the level is NULL where the file has no such column */
    const struct operation **operations;
    unsigned *rounds;         /* NULL if the file has none */
    double *times_ms;         /* NAN where it has none */
    double *figures[METRICS]; /* NULL for a metric that it lacks */
    struct {
        struct captured_column {
            struct metric metric;
            double *figures;
        } * list;
        size_t count;
    } captures;                 /* the columns called capture.NAME */
    const struct metric *chief; /* the one to judge it by */

    /* The factors: those that are constant in each run, on each machine of a run, and the rest. */
    struct levels_list labels, facts, axes;
    struct words warnings;
};

/* The arrays have an element for each row, and all lives in the arena. */
int columns_read(const struct sheet *sheet, struct columns *columns, struct arena *arena,
                 struct error *err);

static inline const char *level_at(const struct levels *levels, size_t row)
{
    return levels->words.list[levels->codes[row]];
}
