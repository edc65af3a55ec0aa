/* Keeping hold of all that a process starts. Each system has its own descendants.c. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/*
 * From now on, a descendant whose parent dies becomes a child of this process, whatever group or
 * session it has moved to. Returns -1 with errno.
 */
int os_adopt_orphans(void);

/* Sends SIGKILL to each child, at least. The caller reaps them, and repeats until it has none. */
void os_kill_children(void);

/* How long a child's first thread has waited for a CPU; 0 if that is not known. */
uint64_t os_child_wait(pid_t child);

/* Closes every descriptor of the calling thread from this one up. */
void os_close_from(int first);
