/*
 * What the agent has changed, and how to undo it: a file in its state, written before each change.
 * All that is known of settings between trials is there, so putting them back after a crash is the
 * same as after a run.
 *
 * Settings that can affect each other form a group, and one agent of a host has a group at a time.
 * Its lock is a link to the journal. That outlives a killed agent, as it must: another would take
 * the changed values for the machine's own, and later put those back.
 */
#pragma once

#include <stdbool.h>

#include "agent/worker/worker.pb-c.h"
#include "common/alloc.h"

struct journal {
    const char *state, *path;
    Worker__Journal *contents;
    bool is_saved;
    struct arena *arena;
};

bool journal_exists(const char *state);

/* It is empty if there is none. Entries from before a reboot are marked so, and have no locks. */
int journal_load(struct journal *journal, const char *state, struct arena *arena,
                 struct error *err);

/* Does nothing if it is saved already. One that is empty is removed. */
int journal_save(struct journal *journal, struct error *err);

/* NULL if there is none. */
Worker__Undo *journal_find(const struct journal *journal, Worker__Undo__Kind kind,
                           const char *path);

/* `group` may be NULL. The entry must be saved before the change is made. */
Worker__Undo *journal_add(struct journal *journal, Worker__Undo__Kind kind, const char *name,
                          const char *path, const char *group);
void journal_remove(struct journal *journal, const Worker__Undo *undo);

/* Fails with ERROR_BUSY if another agent has the group, and does not soon give it up. */
int journal_lock(struct journal *journal, const char *group, struct error *err);

/* Whether another agent has asked for a group since journal_release last ran. */
bool journal_is_wanted(const char *group);

/* Gives up each group that has no entry left, and saves the journal. */
int journal_release(struct journal *journal, struct error *err);
