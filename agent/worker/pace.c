#include "agent/worker/pace.h"

#include <math.h>

#include "proto/alloc.h"
#include "proto/bounds.h"

void pace_init(struct pace *pace, const Iolab__Job *job, uint64_t seed)
{
    *pace = (struct pace){
        .poisson = job->rate_process == IOLAB__RATE_PROCESS__RATE_PROCESS_POISSON,
        .prng = {seed},
    };
    for (enum direction direction = 0; direction < DATA_DIRECTIONS; direction++) {
        uint64_t bytes = pair_value(job->rate, direction);
        uint64_t ops = pair_value(job->rate_iops, direction);

        double per_byte = bytes ? 1e9 / (double)bytes : 0, per_op = ops ? 1e9 / (double)ops : 0;

        /* fio goes by bytes, or for poisson by operations, as if each were of the least size. */
        if (job->like_fio) {
            double least = (double)job_block_sizes(job, direction).least;
            double gap = MAX(per_op, per_byte * least);

            per_byte = pace->poisson ? 0 : gap / least;
            per_op = pace->poisson ? gap : 0;
        }
        pace->lanes[direction].ns_per_byte = per_byte;
        pace->lanes[direction].ns_per_op = per_op;
    }
}

void pace_restart(struct pace *pace, uint64_t now)
{
    pace->origin = now;
    pace->lanes[DIR_READ].due = pace->lanes[DIR_WRITE].due = 0;
}

void pace_postpone(struct pace *pace, uint64_t delay)
{
    pace->origin += delay;
}

uint64_t pace_due(const struct pace *pace, enum direction direction)
{
    if (pace->lanes[direction].ns_per_byte == 0 && pace->lanes[direction].ns_per_op == 0)
        return 0;
    return pace->origin + (uint64_t)MIN(pace->lanes[direction].due, (double)MAX_TIME);
}

void pace_spend(struct pace *pace, enum direction direction, uint32_t bytes)
{
    double gap = MAX(pace->lanes[direction].ns_per_op, pace->lanes[direction].ns_per_byte * bytes);

    pace->lanes[direction].due += pace->poisson ? -gap * log1p(-prng_unit(&pace->prng)) : gap;
}
