/* Reading sysctls by name. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/alloc.h"

/* One that is an unsigned number of 32 or 64 bits. */
bool sysctl_number(const char *name, uint64_t *value);

/* NULL if there is none of that name. */
char *sysctl_text(const char *name, struct arena *arena);
