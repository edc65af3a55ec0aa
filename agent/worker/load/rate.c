#include "agent/worker/load/rate.h"

#include <math.h>

#include "common/alloc.h"
#include "proto/bounds.h"

void rate_init(struct rate_limiter *rate, const Iolab__Job *job, uint64_t seed)
{
    *rate = (struct rate_limiter){
        .poisson = job->rate_process == IOLAB__RATE_PROCESS__RATE_PROCESS_POISSON,
        .prng = {seed},
    };
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        uint64_t bytes = pair_value(job->rate, direction);
        uint64_t ops = pair_value(job->rate_iops, direction);
        double per_byte = bytes ? 1e9 / (double)bytes : 0, per_op = ops ? 1e9 / (double)ops : 0;

        /* fio goes by bytes, or for poisson by operations, as if each were of the least size. */
        if (job->like_fio) {
            double least = (double)job_block_sizes(job, direction).least;
            double gap = MAX(per_op, per_byte * least);

            per_byte = rate->poisson ? 0 : gap / least;
            per_op = rate->poisson ? gap : 0;
        }
        rate->limits[direction].ns_per_byte = per_byte;
        rate->limits[direction].ns_per_op = per_op;
    }
}

void rate_restart(struct rate_limiter *rate, uint64_t now)
{
    rate->origin = now;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        rate->limits[direction].due = 0;
}

void rate_postpone(struct rate_limiter *rate, uint64_t delay)
{
    rate->origin += delay;
}

uint64_t rate_due(const struct rate_limiter *rate, enum direction direction)
{
    if (rate->limits[direction].ns_per_byte == 0 && rate->limits[direction].ns_per_op == 0)
        return 0;
    return rate->origin + (uint64_t)MIN(rate->limits[direction].due, (double)MAX_TIME);
}

void rate_charge(struct rate_limiter *rate, enum direction direction, uint32_t bytes)
{
    double gap =
        MAX(rate->limits[direction].ns_per_op, rate->limits[direction].ns_per_byte * bytes);

    rate->limits[direction].due += rate->poisson ? -gap * log1p(-prng_unit(&rate->prng)) : gap;
}
