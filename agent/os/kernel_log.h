/* What the kernel has complained of lately. Each system has its own kernel_log.c. */
#pragma once

#include "common/alloc.h"

/* Returns a descriptor that is at the log's end; or -1, where this process may not read it. */
int os_open_kernel_log(void);

/* The warnings and worse since then, a line each; NULL if there are none. It closes the log. */
char *os_take_kernel_log(int fd, struct arena *arena);
