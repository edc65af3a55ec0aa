/* Prints histories: for people a sparkline each and then their changes; otherwise the changes. */
#pragma once

#include "controller/model/comparison.h"
#include "controller/output/text/table.h"

void history_print(const struct format *format, struct trends trends);

const char *history_spell_change(const struct trend *trend, const struct change *change,
                                 struct arena *arena);
