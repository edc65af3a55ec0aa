/* The answer to a controller's Open: this machine's facts, and its verdict on every case. */
#pragma once

#include "agent/worker/worker.pb-c.h"
#include "proto/alloc.h"

Iolab__Opened *survey(const Worker__Site *site, const Iolab__Open *open, struct arena *arena);
