/* What the system says of single threads: their numbers, and where their time goes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/alloc.h"

#define TIME_UNKNOWN UINT64_MAX

/* The number by which another process can ask about the calling thread. */
pid_t os_thread_id(void);

/* Running totals. The first two are counted in the clock's ticks, and so are coarse. */
struct os_thread_times {
    uint64_t user, kernel;
    uint64_t runnable; /* or TIME_UNKNOWN */
};

/* Of the calling thread. The descriptor makes reading quick, and may be -1. */
int os_open_thread_times(void);
struct os_thread_times os_thread_times(int fd);

/* The time between the ticks that charge a thread as in user code or in the kernel. */
uint64_t os_tick_length(void);
