/* The parts of the agents command that go through ssh. Each returns as a command does. */
#pragma once

#include "controller/cli/command.h"
#include "controller/fleet/local.h"

#define TARGET_FLAGS "dir device read-only-dir read-only-device " GRANT_FLAGS

int agents_deploy(struct invocation *call, struct error *err);
int agents_stop_and_remove(struct invocation *call, const char *name, struct error *err);

/* The path that --boot gives, from the root. Without the flag, *program is left as it is. */
int agents_read_boot(struct invocation *call, const char **program, struct error *err);
