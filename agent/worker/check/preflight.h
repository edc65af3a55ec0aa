/* The answer to a controller's Open: this machine's facts, and its verdict on every case. */
#pragma once

#include "agent/worker/worker.pb-c.h"
#include "common/alloc.h"

/* It pins the machine's targets (see targets.h), and records in it the settings that it found. */
Iolab__Opened *preflight_run(Worker__Machine *machine, const Iolab__Open *open,
                             struct arena *arena);
