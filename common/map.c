#include "common/map.h"

#include <string.h>

#include "common/text.h"

/* Each function that adds has an `arena`, which is freed in its own time. */
#define uthash_malloc(size) arena_calloc(arena, 1, size)
#define uthash_free(memory, size) (void)(memory)
#include <uthash.h>

struct map_entry {
    UT_hash_handle hh;
    max_align_t item[];
};

/* Each part ends with its NUL, so no two tuples run together. */
static struct text join(struct tuple key)
{
    size_t count = COUNT_OF(key.parts);
    struct text joined = {0};

    while (count > 1 && (!key.parts[count - 1] || !*key.parts[count - 1]))
        count--;
    for (size_t i = 0; i < count; i++)
        text_append(&joined, key.parts[i] ? key.parts[i] : "",
                    (key.parts[i] ? strlen(key.parts[i]) : 0) + 1);
    return joined;
}

void *map_find(const struct map *map, struct tuple key)
{
    struct text joined = join(key);
    struct map_entry *entry;

    HASH_FIND(hh, map->entries, joined.data, (unsigned)joined.length, entry);
    text_free(&joined);
    return entry ? entry->item : NULL;
}

void *map_item(struct map *map, struct tuple key, size_t size, struct arena *arena)
{
    void *item = map_find(map, key);
    struct map_entry *entry;
    struct text joined;

    if (item)
        return item;
    joined = join(key);
    entry = arena_calloc(arena, 1, sizeof *entry + size + joined.length);
    memcpy((char *)entry->item + size, joined.data, joined.length);
    HASH_ADD_KEYPTR(hh, map->entries, (char *)entry->item + size, (unsigned)joined.length, entry);
    text_free(&joined);
    return *ARENA_PUSH(arena, map->items, map->count) = entry->item;
}

bool map_add(struct map *map, struct tuple key, struct arena *arena)
{
    size_t before = map->count;

    map_item(map, key, 0, arena);
    return map->count > before;
}
