/* Starting another program. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Where posix_spawn uses fork and not vfork, a failed exec shows only as this exit status. */
#define EXIT_NOT_EXECUTED 127

struct spawn {
    const char *program; /* looked for in PATH, if it has no slash */
    char *const *argv;
    const int *fds; /* fds[N] becomes descriptor N, unless it is -1 */
    size_t fd_count;
    bool own_group; /* so that a Ctrl-C at the terminal does not reach it */
};

/* Returns an errno value. */
int spawn_start(struct spawn spawn, pid_t *pid);
