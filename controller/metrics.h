/* What can be compared: the numeric columns of `results`, and phases. */
#pragma once

#include <stdbool.h>

#include "proto/error.h"

enum quantity {
    QUANTITY_BYTES_PER_S,
    QUANTITY_BYTES,
    QUANTITY_COUNT,
    QUANTITY_TIME,
    QUANTITY_SHARE, /* a fraction */
};

struct metric {
    const char *name, *words;
    enum quantity quantity;
    bool more_is_better;
    bool of_job; /* it is the same in each of a job's directions */
};

#define DEFAULT_METRIC "bytes_per_s"

/* NULL if there is none of that name. */
const struct metric *metric_find(const char *name, struct error *err);
