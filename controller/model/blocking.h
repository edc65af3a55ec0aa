/*
 * How a run changes what is slow to change, such as a kernel or a filesystem. Cases that agree in
 * all such options are a stratum. A block is a few rounds of one stratum, run with no change
 * between; a cycle is a block of each stratum, in shuffled order.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* One that is zeroed is that of a run with no blocks, whose every round is a cycle. */
struct blocking {
    unsigned rounds;  /* of a block */
    uint32_t *strata; /* for each case, the first case of its stratum */
    size_t count;
};

static inline unsigned blocking_rounds(const struct blocking *blocking)
{
    return blocking->count ? blocking->rounds : 1;
}

/* From 1, as rounds are. */
static inline uint32_t blocking_cycle(const struct blocking *blocking, uint32_t round)
{
    return (round + blocking_rounds(blocking) - 1) / blocking_rounds(blocking);
}

static inline uint32_t blocking_stratum(const struct blocking *blocking, size_t case_index)
{
    return case_index < blocking->count ? blocking->strata[case_index] : 0;
}
