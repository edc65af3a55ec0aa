/* One machine's side of a dispatch: what it is sent, and what its replies mean. */
#pragma once

#include "controller/fleet/state.h"

/* The link handler's two functions. Their context is the dispatch. */
void member_link_changed(void *context, size_t index);
void member_reply(void *context, size_t index, Iolab__Reply *reply, struct arena *arena);

void member_set_state(struct dispatch *dispatch, struct member *member, enum member_state state);

void member_open(struct dispatch *dispatch, struct member *member);
void member_prepare(struct dispatch *dispatch, struct member *member);

/* `at` is on the controller's monotonic clock; 0 is at once. */
void member_start(struct dispatch *dispatch, struct member *member, uint64_t at);

/* A result of its is committed. */
void member_acknowledge(struct dispatch *dispatch, struct member *member, Iolab__TrialId *id);

void member_close(struct dispatch *dispatch, struct member *member);

/* Asks again for a trial that was put off, and gives up on an agent that has long owed a reply. */
void member_watch(struct dispatch *dispatch, struct member *member, uint64_t now);

bool member_has_trial_in_hand(const struct member *member);
