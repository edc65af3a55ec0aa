/* What a thread of another process is doing at this moment. Asking needs no privileges. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "proto/iolab.pb-c.h"

#define RUNNING IOLAB__THREAD_STATE__THREAD_STATE_RUNNING
#define RUNNABLE IOLAB__THREAD_STATE__THREAD_STATE_RUNNABLE
#define BLOCKED IOLAB__THREAD_STATE__THREAD_STATE_BLOCKED
#define STOPPED IOLAB__THREAD_STATE__THREAD_STATE_STOPPED

struct os_glimpse {
    Iolab__ThreadState state; /* RUNNING stands for RUNNABLE too: systems do not tell them apart */

    /* Running totals. One that the system does not keep is 0. */
    uint64_t running, runnable;
    uint64_t turns; /* on a CPU */
    uint64_t faults;

    /*
     * Where it waits, if it does: names from the root, each followed by ';'. Without privileges
     * that is at most one name, its wait channel.
     */
    char stack[1024];
};

/* False if it has gone. */
bool os_glimpse_thread(pid_t process, pid_t thread, struct os_glimpse *glimpse);

/* The kernel's thread that polls a queue for this one, or 0. It is started with the queue. */
pid_t os_polling_thread(pid_t process, pid_t thread);

/* A thread that the kernel started for this one's requests, and that is held up in one; or 0. */
pid_t os_blocked_helper(pid_t process, pid_t thread);

enum wait {
    WAIT_OTHER,
    WAIT_TIMER,
    WAIT_THREAD, /* for another of its process, or for work from one */
    WAIT_LOCK,
    WAIT_WRITEBACK,
    WAIT_FROZEN, /* its process has been frozen */
};

/* What a thread that is blocked in this stack is waiting for. */
enum wait os_wait_of(const char *stack);
