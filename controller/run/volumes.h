/*
 * Whether a machine's targets are where they were. An agent sees to that for as long as it holds a
 * run. One that has restarted, or is asked anew, cannot know, so its facts are compared here.
 */
#pragma once

#include "common/alloc.h"
#include "proto/iolab.pb-c.h"

/* How a target that `now` uses is no longer on the filesystem or disk of `first`; or NULL. */
const char *volumes_moved(const Iolab__Opened *first, const Iolab__Opened *now,
                          struct arena *arena);

/* The same, but only if it has fallen to the filesystem underneath. */
const char *volumes_unmounted(const Iolab__Opened *earlier, const Iolab__Opened *now,
                              struct arena *arena);
