/* Whether the files of a run fit. Most of them stay until it ends, so its cases add up. */
#pragma once

#include "agent/worker/files/layout.h"

struct space {
    struct arena *arena;
    struct pool *pools;     /* one for each filesystem */
    uint64_t lasting_bytes; /* claimed until the run ends, in all of them */
    void *claims;           /* a tsearch tree, by path */
};

/* Adds a case's own files to those of the cases before, or refuses it. */
int space_claim(struct space *space, const struct layout *layout, struct error *err);

/* The size at which the latest case of this chain to claim the file leaves it; else 0. */
uint64_t space_left_by_chain(const struct space *space, const struct file *file, uint32_t chain);

/* The most that the cases need of a folder's filesystem at one time, and what it has free. */
void space_summary(const struct space *space, const struct folder *folder, uint64_t *need,
                   uint64_t *available);
