/* What is true of this machine and of its targets. */
#pragma once

#include "agent/os/os.h"
#include "agent/worker/worker.pb-c.h"

/* Where a target lives. A disk's filesystem is "none". */
struct os_mount facts_mount(const Worker__Target *target, struct arena *arena);

void facts_of_machine(Iolab__Opened *opened, struct arena *arena);
void facts_of_target(Iolab__Opened *opened, const Worker__Target *target, struct arena *arena);
