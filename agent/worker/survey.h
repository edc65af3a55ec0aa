/* The answer to a controller's Open: this machine's facts, and its verdict on every case. */
#pragma once

#include "agent/worker/worker.pb-c.h"
#include "proto/alloc.h"

/* It pins the site's targets, and leaves in it the settings that it found. */
Iolab__Opened *survey(Worker__Site *site, const Iolab__Open *open, struct arena *arena);
