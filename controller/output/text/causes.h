/* Causes, in words. All text lives in the arena. */
#pragma once

#include "controller/model/cause.h"

/* "in the kernel"; "on the CPU" */
extern const char *const part_words[PARTS], *const state_words[THREAD_STATES];

/* Whether there is anything to say of why. */
bool cause_is_known(const struct cause *cause);

/* The one sentence: "fsync=1 adds 310 us to a write, 295 us of it blocked under ...". */
const char *cause_sentence(const struct cause *cause, const struct effects *all,
                           struct arena *arena);

/* "a write", or "a MiB" */
const char *cause_spell_unit(const struct cause *cause, struct arena *arena);

/* "+295 us blocked (280 us to 310 us)" */
const char *cause_spell_part(const struct cause *cause, enum part part, struct arena *arena);

/* The culprit's time on each side, with the interval and its callers. */
const char *culprit_spell_details(const struct cause *cause, struct arena *arena);

/* "device reads per operation: 1 with direct=1, against 0 with direct=0." */
const char *clue_sentence(const struct pair *pair, const struct clue *clue, struct arena *arena);
const char *difference_sentence(const struct pair *pair, const struct difference *difference,
                                struct arena *arena);
const char *difference_kind(const struct difference *difference);

/* "fill spent 2 stalls (1.3 s) blocked under balance_dirty_pages, ..." */
const char *stall_cause_sentence(const struct stall_cause *cause, struct arena *arena);
