/* Which blocks of a file a random pass has visited: a bit for each. */
#pragma once

#include <stdint.h>

#include "common/alloc.h"

#define NO_BLOCK UINT64_MAX

struct blockmap {
    uint64_t count;
    uint64_t *taken; /* a bit for each block */
    uint64_t *full;  /* a bit for each word of those */
};

void blockmap_init(struct blockmap *map, uint64_t count, struct arena *arena);
void blockmap_clear(struct blockmap *map);

/* The first free block from this one on, going round at the end; or NO_BLOCK. */
uint64_t blockmap_find_free(const struct blockmap *map, uint64_t block);

/* Takes up to `most` blocks in a row, and stops at one that is taken. Returns how many. */
uint64_t blockmap_take(struct blockmap *map, uint64_t block, uint64_t most);
