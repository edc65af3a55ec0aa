/*
 * Settings that have a value to read and write: the kernel's files, and knobs. The state of a group
 * depends only on how it was found and on what is assigned, never on the trials that came before.
 */
#pragma once

#include "agent/worker/settings/assignments.h"
#include "agent/worker/settings/journal.h"

/* Whether two texts are one value, as 7 and 0x0007 are. */
bool value_equal(const char *a, const char *b);

/* Checks that it could be set, and returns what it is now; NULL on failure. Nothing is changed. */
char *values_inspect(const struct assignment *assignment, const char *state, struct arena *arena,
                     struct error *err);

/*
 * Makes the assignments of one kind (VALUE or KNOB) true, and puts back all others of it. A group
 * that is as assigned is left alone.
 */
int values_apply(struct journal *journal, struct assignments assignments, Worker__Undo__Kind kind,
                 struct error *err);

/* Fails with ERROR_BUSY if one has changed since. */
int values_confirm(const struct journal *journal, struct assignments assignments,
                   struct error *err);

/*
 * Gives the entries of a group their old values, and leaves them in the journal. Each that cannot
 * have it gets a `trouble`, and the first of those is the error.
 */
int values_put_back(struct journal *journal, const char *group, struct error *err);

/* For a knob that was changed before a reboot: sets its `trouble` if it is still not as it was. */
void values_check_rebooted(const struct journal *journal, Worker__Undo *undo);
