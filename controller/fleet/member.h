/* One machine's side of a dispatch: what it is sent, and what its replies mean. */
#pragma once

#include "controller/fleet/dispatch.h"

#define INTERRUPTED "the run was interrupted"

/* The link handler's two functions. Their context is the dispatch. */
void member_link_changed(void *context, size_t index);
void member_reply(void *context, size_t index, Iolab__Reply *reply, struct arena *arena);

/* Settles the turns that it cannot run. Returns whether that brings it to one before `limit`. */
bool member_advance(struct dispatch *dispatch, struct member *member, size_t limit);

void member_prepare(struct dispatch *dispatch, struct member *member);

/* `at` is on the controller's monotonic clock; 0 is at once. */
void member_start(struct dispatch *dispatch, struct member *member, uint64_t at);

/* Its result is committed. */
void member_acknowledge(struct dispatch *dispatch, struct member *member);

/* Settles all the turns that it has left. */
void member_abandon(struct dispatch *dispatch, struct member *member, enum trial_status status,
                    const char *why);

void member_close(struct dispatch *dispatch, struct member *member);
