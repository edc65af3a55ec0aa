/* What a run has still to cost: by the machines' checks of its cases, and by the trials so far. */
#pragma once

#include "controller/model/forecast.h"
#include "controller/run/dispatch.h"

struct forecast forecast_time_left(const struct dispatch *dispatch);
struct cost forecast_cost(const struct dispatch *dispatch, size_t machine);

/* Whether the run would be complete if every trial that passed its check succeeded. */
bool forecast_is_complete(const struct dispatch *dispatch);
