#include "common/alloc.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct arena_block {
    struct arena_block *next;
    max_align_t data[];
};

static _Noreturn void out_of_memory(void)
{
    fputs("iolab: out of memory\n", stderr);
    _exit(3);
}

static void *checked(void *memory)
{
    if (!memory)
        out_of_memory();
    return memory;
}

static size_t product(size_t count, size_t size)
{
    if (size && count > SIZE_MAX / 2 / size)
        out_of_memory();
    return MAX(count * size, 1);
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(1, product(count, size)));
}

void *xrealloc(void *old, size_t count, size_t size)
{
    return checked(realloc(old, product(count, size)));
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xprintf(const char *format, ...)
{
    va_list args;
    char *text;

    va_start(args, format);
    if (vasprintf(&text, format, args) < 0)
        out_of_memory();
    va_end(args);
    return text;
}

void *arena_calloc(struct arena *arena, size_t count, size_t size)
{
    struct arena_block *block = xcalloc(1, sizeof *block + product(count, size));

    block->next = arena->blocks;
    arena->blocks = block;
    return block->data;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    void *copy = arena_calloc(arena, 1, size);

    return size ? memcpy(copy, data, size) : copy;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
    length = strnlen(text, length);
    return memcpy(arena_calloc(arena, 1, length + 1), text, length);
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text) + 1);
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list args;
    char *text, *copy;

    va_start(args, format);
    if (vasprintf(&text, format, args) < 0)
        out_of_memory();
    va_end(args);
    copy = arena_strdup(arena, text);
    free(text);
    return copy;
}

void *arena_grow(struct arena *arena, void *items, size_t count, size_t size)
{
    void *larger;

    /* The capacity is the next power of two, so it need not be stored. */
    if (count & (count - 1))
        return items;
    larger = arena_calloc(arena, count ? count * 2 : 1, size);
    return count ? memcpy(larger, items, count * size) : larger;
}

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;

        arena->blocks = block->next;
        free(block);
    }
}

void arena_move(struct arena *to, struct arena *from)
{
    while (from->blocks) {
        struct arena_block *block = from->blocks;

        from->blocks = block->next;
        block->next = to->blocks;
        to->blocks = block;
    }
}
