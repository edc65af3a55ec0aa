/* What qualifying a disk finds: a knee, a steady state, or the depth for a latency target. */
#pragma once

#include "controller/model/summary.h"

/* A sentence for each of the first few. */
struct words findings_spell(const struct summary *summary, struct arena *arena);
