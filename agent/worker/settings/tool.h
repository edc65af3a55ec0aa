/* Running a program that changes a setting: a knob's, or mkfs. */
#pragma once

#include "common/text.h"

/* On PATH, or where root's programs are. NULL if there is none. */
char *tool_find(const char *name, struct arena *arena);

/*
 * Waits for it, and returns what it printed, trimmed; or NULL, with the end of its complaint. It
 * first waits for any that a killed agent of this state left running, which could undo its work.
 */
char *tool_run(const char *state, const char *const *argv, struct arena *arena, struct error *err);
