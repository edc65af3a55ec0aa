/*
 * iolab's own files. They live in a directory named for this agent, so agents on a shared
 * filesystem never collide. Beside each is a label, written first, that says how it was laid out.
 * A file without a label is someone else's, and is never touched. A ledger in the agent's state
 * lists these directories, so that they are found again after a crash.
 */
#pragma once

#include <stdbool.h>

#include "agent/worker/files/policy.h"

#define LABEL_SUFFIX ".iolab-label"

/* Of a file that a job with role=setup left, for all the later trials of its run. */
#define SETUP_RECIPE "setup"

struct label {
    bool keep;       /* past the end of the run */
    uint64_t chain;  /* the seed of the chain that left it for a later case; else 0 */
    uint64_t size;   /* 0 while the file is being made */
    char recipe[48]; /* one word */
};

/*
 * Opens folder->scratch_fd if that directory exists; with `make`, it makes it too. One that another
 * agent is using is refused.
 */
int scratch_open(const struct policy *policy, struct folder *folder, bool make, struct error *err);

/* False if the file has no label. */
bool scratch_read_label(const struct folder *folder, const char *name, struct label *label);

/* Returns -1 with errno. */
int scratch_write_label(const struct folder *folder, const char *name, const struct label *label);

/* Removes a labelled file, then its label. Returns -1 with errno. */
int scratch_remove(int scratch_fd, const char *name);

/* Removes all that the ledger leads to, except files to be kept. */
int scratch_clean(const Worker__Machine *machine, struct error *err);
