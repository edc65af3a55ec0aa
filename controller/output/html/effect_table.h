/* The effects in the page's answer, with their intervals. */
#pragma once

#include "controller/model/report.h"

/* Those that are `told`, of which there must be some, and the others folded beneath them. */
void effect_table_put(const struct report *report, struct ranking told, struct text *out,
                      struct arena *arena);
