/* Prints what explain has found: for people a list for each contrast, and otherwise its clues. */
#pragma once

#include "controller/output/text/comparison.h"

/* There is an explanation for each contrast. */
void explanation_print(const struct format *format, const struct comparison *comparison,
                       const struct explanation *explanations);
