/*
 * Boots a run's machines as its trials need: a guest, or a machine whose plan sets boot or
 * boot_args. Each block has a boot of its own. While a machine boots, its lane is busy with the
 * trial in hand.
 */
#pragma once

#include "controller/run/dispatch.h"

/* What a case is to be booted with. Its mkfs and mount count only for a guest. */
struct boot_level boots_level(const struct plan_case *which, const struct machine *machine);

/* Finds all that would stop these machines from being booted as the plan says. */
int boots_check(const struct plan *plan, const struct machines *machines, struct error *err);

/* Call it once the members are open. A guest boots now, since only then can it check the plan. */
void boots_begin(struct dispatch *dispatch);

/* Whether it is booted as the trial in hand needs. If not, this sees to that or ends the trial. */
bool boots_are_ready(struct dispatch *dispatch, size_t machine);

/* Whether it has been booted with what this case needs; or is never booted. */
bool boots_suit(const struct dispatch *dispatch, size_t machine, size_t case_index);

/* An agent has answered as its machine boots. Returns whether it is the one that was wanted. */
bool boots_confirm(struct dispatch *dispatch, size_t machine, const Iolab__Opened *opened);

/* A machine's link has gone down. Returns whether that is a crash, which this will see to. */
bool boots_take_loss(struct dispatch *dispatch, size_t machine);

/* Reads the consoles, and gives up on boots that have failed. */
void boots_watch(struct dispatch *dispatch);

/* The time that its boots are still to take, as far as those so far tell. */
double boots_time_left(const struct dispatch *dispatch, size_t machine);

/* Guests end. */
void boots_stop(struct dispatch *dispatch);
