/* I/O priorities, as Linux numbers them. */
#pragma once

#include <stdint.h>

#define REAL_TIME 1
#define BEST_EFFORT 2

static inline uint16_t priority_of(uint64_t io_class, uint64_t level)
{
    return (uint16_t)(io_class << 13 | level);
}
