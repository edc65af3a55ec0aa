/*
 * Which runs have a live controller. Each holds a lock on a byte of the database file, far past
 * SQLite's own, so a claim ends with its process, and is seen from other hosts over NFS.
 */
#pragma once

#include "controller/store/store.h"

/* Until the store is closed, or claims another. Fails with ERROR_REFUSED if it is claimed. */
int claim_run(struct store *store, int64_t run_id, struct error *err);

/* By another process. */
bool claim_is_held(struct store *store, int64_t run_id);

/* Asks a run's controller to stop, for as long as the store is open. */
int claim_ask_to_stop(struct store *store, int64_t run_id, struct error *err);
bool claim_is_asked_to_stop(struct store *store, int64_t run_id);

/* Marks as interrupted the runs whose controllers have died, if that can be done at once. */
void claim_notice_the_dead(struct store *store);
