/* What a run has yet to commit, and when it does so. */
#pragma once

#include "controller/run/dispatch.h"

void journal_add(struct journal *journal, struct event event);

/* With no slot, it is of all that the machine has pending. `result` may be NULL. */
void journal_add_trial(struct dispatch *dispatch, size_t machine, const struct slot *slot,
                       struct ending ending, const Iolab__Result *result);

/* Takes over the result's arena, and has its agent told once it is committed. */
void journal_keep_receipt(struct journal *journal, struct member *member,
                          const Iolab__Result *result, struct arena *arena);

/* Commits it, acknowledges its results, and frees the machines that were waiting for that. */
int journal_write(struct dispatch *dispatch, struct error *err);

/* The same, but a store that is locked is no failure: the journal is kept for the next try. */
int journal_try_to_write(struct dispatch *dispatch, struct error *err);

/* Likewise, but only at a moment when a commit disturbs no trial, and is worth its time. */
int journal_write_if_due(struct dispatch *dispatch, struct error *err);

/* Whether any write to the store, which returned `status`, is to be tried again. */
bool journal_is_locked_out(struct dispatch *dispatch, int status, const struct error *err);
