/* What a report says before its details, be it a page or a mail. All text lives in the arena. */
#pragma once

#include "controller/model/report.h"

/* The answer: some sentences, the chief effects, and more sentences. */
struct account {
    struct words before;
    struct ranking effects;
    struct words after;
    bool leads_with_stalls;
};

struct account account_make(const struct report *report, size_t most_effects, struct arena *arena);

/* That --where has left some trials out, or --totals has added them up; or NULL. */
const char *account_spell_scope(const struct report *report, struct arena *arena);

/* Where the time went, in the effects that are differences and in the stalls. */
struct words account_spell_causes(const struct report *report, struct arena *arena);
