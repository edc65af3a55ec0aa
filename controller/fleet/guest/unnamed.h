/* Files with no name. All that a guest has on the host is in these, so nothing is left behind. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

/* Each returns a descriptor. The second is sparse. */
int unnamed_in_memory(const void *data, size_t size, struct error *err);
int unnamed_on_disk(const char *directory, uint64_t size, struct error *err);
