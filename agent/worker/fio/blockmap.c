#include "agent/worker/fio/blockmap.h"

#include <string.h>

/* There is always a bit to spare, so that a search ends within the array. */
static size_t words_for(uint64_t bits)
{
    return (size_t)(bits / 64 + 1);
}

void blockmap_init(struct blockmap *map, uint64_t count, struct arena *arena)
{
    map->count = count;
    map->taken = arena_calloc(arena, words_for(count), sizeof(uint64_t));
    map->full = arena_calloc(arena, words_for(words_for(count)), sizeof(uint64_t));
    blockmap_clear(map); /* faults it in now, and not while the job is being timed */
}

void blockmap_clear(struct blockmap *map)
{
    memset(map->taken, 0, words_for(map->count) * sizeof(uint64_t));
    memset(map->full, 0, words_for(words_for(map->count)) * sizeof(uint64_t));
}

static uint64_t clear_bits_from(const uint64_t *words, uint64_t bit)
{
    return ~words[bit / 64] >> bit % 64;
}

/* It may be past the last block. */
static uint64_t free_from(const struct blockmap *map, uint64_t block)
{
    uint64_t here = clear_bits_from(map->taken, block), word = block / 64 + 1;

    if (here)
        return block + (uint64_t)__builtin_ctzll(here);
    while (!(here = clear_bits_from(map->full, word)))
        word += 64 - word % 64;
    word += (uint64_t)__builtin_ctzll(here);
    return word * 64 + (uint64_t)__builtin_ctzll(~map->taken[word]);
}

uint64_t blockmap_find_free(const struct blockmap *map, uint64_t block)
{
    uint64_t found = free_from(map, MIN(block, map->count));

    if (found >= map->count)
        found = free_from(map, 0);
    return found < map->count ? found : NO_BLOCK;
}

uint64_t blockmap_take(struct blockmap *map, uint64_t block, uint64_t most)
{
    uint64_t at = block;

    for (; at < MIN(block + most, map->count) && clear_bits_from(map->taken, at) & 1; at++) {
        uint64_t word = at / 64;

        map->taken[word] |= UINT64_C(1) << at % 64;
        if (map->taken[word] == UINT64_MAX)
            map->full[word / 64] |= UINT64_C(1) << word % 64;
    }
    return at - block;
}
