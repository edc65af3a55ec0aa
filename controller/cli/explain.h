/* What explain works out, which a run also ends with, and a report shows. */
#pragma once

#include "controller/cli/study.h"
#include "controller/model/cause.h"

/* Of the first `most` effects that would be told. Call signals_request before the study gathers. */
int explain_effects(struct study *study, const struct effects *effects, size_t most,
                    struct causes *causes, struct error *err);

/* Of the `most` jobs and variants that stalled for longest. */
int explain_stalls(struct study *study, struct stalls stalls, size_t most,
                   struct stall_causes *causes, struct error *err);
