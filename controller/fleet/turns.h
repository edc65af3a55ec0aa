/* The account of one machine's trials: which is next, and what became of each. */
#pragma once

#include "controller/fleet/state.h"

#define INTERRUPTED "the run was interrupted"

/* Gives every member its turns, all pending. */
void turns_begin(struct dispatch *dispatch);

/* Takes a trial's stored status, before the check. A final one is not run again. */
void turns_recall(struct dispatch *dispatch, size_t index, struct turn turn,
                  enum trial_status status);

bool turns_is_needed(const struct dispatch *dispatch, const struct member *member, size_t turn);

/* The turn that a trial is, or turn_count if it is none of this member's. */
size_t turns_find(const struct dispatch *dispatch, const struct member *member,
                  const Iolab__TrialId *id);

/* Queues an outcome to be stored, unless the turn has a final one. */
void turns_record(struct dispatch *dispatch, struct member *member, size_t turn,
                  struct clearance end, const Iolab__Result *result);

/* The same for the turn in hand, and moves on. */
void turns_settle(struct dispatch *dispatch, struct member *member, struct clearance end,
                  const Iolab__Result *result);

/* Passes the turns that it cannot or need not run. Returns whether one before `limit` is left. */
bool turns_advance(struct dispatch *dispatch, struct member *member, size_t limit);

/* Settles all its turns before `limit`, without running them. */
void turns_give_up(struct dispatch *dispatch, struct member *member, size_t limit,
                   struct clearance why);

/* The same for all that it has left, which may be a million: they are stored as one. */
void turns_abandon(struct dispatch *dispatch, struct member *member, struct clearance why);

/* Queues a warning about the machine, to be kept with the run. */
void turns_warn(struct dispatch *dispatch, const struct member *member, const char *text);

/* Queues the facts and notes that it has sent, which must be stored before its trials. */
void turns_introduce(struct dispatch *dispatch, const struct member *member);

/* What becomes of a case when an earlier one of its chain ended so. */
struct clearance turns_after_break(enum trial_status earlier);
