/* What explain prints: for people a paragraph for each effect, and for programs a row for each
 * lead. */
#pragma once

#include "controller/model/cause.h"
#include "controller/output/text/table.h"

struct explanation {
    struct effects effects;
    struct causes causes;
    struct stall_causes stalls;
    struct {
        const struct evidence **list;
        size_t count;
    } evidence;    /* only programs need it, pair by pair */
    bool with_all; /* even the counters that do not bear on the job or on its time */
};

void explanation_print(const struct format *format, const struct explanation *explanation);
