/*
 * Items found by a tuple of strings, and listed in the order in which they were first asked for.
 * It serves as a set, a dictionary or a grouping. One that is zeroed is empty, and all of it lives
 * in the arena that it is given.
 */
#pragma once

#include <stdbool.h>

#include "common/alloc.h"

/* A part that is NULL is empty. A number goes in as decimal(number).text. */
struct tuple {
    const char *parts[10];
};

#define TUPLE(...) ((struct tuple){{__VA_ARGS__}})

struct map {
    void **items;
    size_t count;
    struct map_entry *entries;
};

/* NULL if there is none. */
void *map_find(const struct map *map, struct tuple key);

/* The same, but an item that is not there is added, zeroed. It never moves. */
void *map_item(struct map *map, struct tuple key, size_t size, struct arena *arena);

#define MAP_ITEM(map, type, key, arena) ((type *)map_item(map, key, sizeof(type), arena))

/* For a set: returns whether the key is new. */
bool map_add(struct map *map, struct tuple key, struct arena *arena);
