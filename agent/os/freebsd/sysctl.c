#include "agent/os/freebsd/sysctl.h"

#include <sys/types.h>

#include <sys/sysctl.h>

bool sysctl_number(const char *name, uint64_t *value)
{
    union {
        uint32_t narrow;
        uint64_t wide;
    } number;
    size_t size = sizeof number;

    /* The size is asked for first: some give 32 bits or 64, by the room that they are offered. */
    if (sysctlbyname(name, NULL, &size, NULL, 0) ||
        (size != sizeof number.narrow && size != sizeof number.wide) ||
        sysctlbyname(name, &number, &size, NULL, 0))
        return false;
    *value = size == sizeof number.narrow ? number.narrow : number.wide;
    return true;
}

char *sysctl_text(const char *name, struct arena *arena)
{
    size_t size = 0;
    char *text;

    if (sysctlbyname(name, NULL, &size, NULL, 0))
        return NULL;
    text = arena_calloc(arena, size + 1, 1);
    return sysctlbyname(name, text, &size, NULL, 0) ? NULL : text;
}
