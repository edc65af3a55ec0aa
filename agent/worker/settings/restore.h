/* Puts back all that the journal lists. */
#pragma once

#include "agent/worker/settings/journal.h"
#include "common/text.h"

/* Returns a sentence for each that it could not. Those stay in the journal, to be tried again. */
struct words restore_settings(const char *state, Worker__Restore how, struct arena *arena);

/* Whether RESTORE_WANTED has anything to do. It only reads the agent's state. */
bool restore_is_wanted(const char *state);
