/* Creating a case's files before a trial, and syncing or removing them after it. */
#pragma once

#include "agent/worker/board.h"
#include "agent/worker/files/layout.h"

/*
 * Claims the disks that will be written, and makes each own file unless one laid out the same way
 * is there. Adds the time that this takes to create_times, which has a place for each job.
 */
int provision_files(const struct policy *policy, const struct layout *layout, uint64_t chain_seed,
                    struct board *board, uint64_t *create_times, struct error *err);

/* Syncs what was written, so that its writeback cannot fall into the next trial. Obeys unlink. */
int provision_settle(const struct layout *layout, struct board *board, struct error *err);
