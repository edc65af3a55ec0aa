/*
 * Memory for bookkeeping. None of these returns NULL: without memory the program says so and
 * exits with 3. Sizes that a plan or a peer chooses are checked against proto/bounds.h first.
 */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#include "common/error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xrealloc(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xprintf(const char *format, ...) PRINTF(1) __attribute__((returns_nonnull));

/* An arena owns many allocations and frees them together. One that is zeroed is empty. */
struct arena {
    struct arena_block *blocks;
};

void *arena_calloc(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
void *arena_copy(struct arena *arena, const void *data, size_t size);
char *arena_strndup(struct arena *arena, const char *text, size_t length);
char *arena_strdup(struct arena *arena, const char *text);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF(2);
void arena_free(struct arena *arena);

/* Hands all that `from` owns to `to`. */
void arena_move(struct arena *to, struct arena *from);

/* Returns `items`, or a larger copy, with a zeroed place for one more after its `count`. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t size);

/* Visits each element of anything that has a `list` and a `count`. */
#define FOR_EACH(one, all)                                                                       \
    for (__typeof__ (&*(all).list)(one) = (all).list; (one) && (one) < (all).list + (all).count; \
         (one)++)

#define SORT(all, order) \
    ((all).count ? qsort((all).list, (all).count, sizeof *(all).list, order) : (void)0)
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define ARENA_NEW(arena, type) ((type *)arena_calloc(arena, 1, sizeof(type)))

/* Adds a zeroed element to an array that only ARENA_PUSH has filled, and yields its address. */
#define ARENA_PUSH(arena, items, count) \
    ((items) = arena_grow(arena, items, count, sizeof *(items)), &(items)[(count)++])
