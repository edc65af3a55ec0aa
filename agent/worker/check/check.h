/* Whether this machine may and can run a case: policy, alignment and limits. It writes nothing. */
#pragma once

#include "agent/worker/files/layout.h"

int check_layout(const struct layout *layout, bool destroy_data, struct error *err);

/* Describes what a disk holds, for a warning that it will be overwritten. */
char *check_disk_contents(const struct file *file, struct arena *arena);
