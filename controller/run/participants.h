/* What the dispatch does about each machine: its checks and its trials. */
#pragma once

#include "controller/run/dispatch.h"

struct member_handler participants_handler(struct dispatch *dispatch);
struct scheduler_listener participants_listener(struct dispatch *dispatch);

/* recall.c: reads from the store the machines' targets, and in a resume, their trials. */
int participants_recall(struct dispatch *dispatch, struct error *err);

/* Warns of machines that would compete for a device. */
void participants_compare(struct dispatch *dispatch);

/* Queues a machine's facts and warnings, if it has any, to be stored before its trials. */
void participant_introduce(struct dispatch *dispatch, size_t machine);

/* Sends it the trial that it has in hand. */
void participant_prepare(struct dispatch *dispatch, size_t machine);

/* Ends that trial. `result` may be NULL. */
void participant_end_trial(struct dispatch *dispatch, struct member *member, struct ending ending,
                           const Iolab__Result *result);

/* Tells the user of a machine's trouble. */
void participant_tell(void *dispatch, const struct member *member, const char *text);

/* Ends the trial in hand with no result, but with the last lines of its machine's console. */
void participant_finish(struct dispatch *dispatch, size_t machine, struct ending ending,
                        struct words console);

/* Lets it take part although it is not up, since it will be booted for its next trial. */
void participant_join_unchecked(struct dispatch *dispatch, size_t machine);
