/* Warnings, in words. */
#pragma once

#include "controller/model/summary.h"
#include "controller/output/text/table.h"

/* Kind by kind. Each is said once, and only so many of a kind are. */
struct words warnings_spell(struct warnings warnings, struct arena *arena);

/* The same with every difference, and with many more of a kind. */
struct words warnings_spell_in_full(struct warnings warnings, struct arena *arena);

/* To standard error. Markdown also has them in it, since it is made to be passed on. */
void warnings_print(const struct format *format, struct warnings warnings);
