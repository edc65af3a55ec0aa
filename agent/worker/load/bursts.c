/*
 * The measured loop for the simplest jobs of engines that block. An operation on mapped memory
 * takes as little as 200 ns, so offsets are chosen beforehand, and latencies are counted
 * afterwards, for many at a time. Between two operations there is only a reading of the clock.
 */
#include "agent/worker/load/loop_internal.h"

#include <string.h>

/* No operation is begun later than this into a burst, so the monitor soon hears of every one. */
#define LONGEST_BURST (20 * MICROSECOND)

/* How many may be issued now, from burst->next on. None is chosen that the budget will not use. */
static size_t plan_burst(struct loop *loop, uint32_t length)
{
    const struct source *source = &loop->source;
    struct burst *burst = &loop->burst;
    size_t allowed = (size_t)MIN(source->left.ops, BURST_LENGTH);

    if (source->left.bytes < (int64_t)BURST_LENGTH * length)
        allowed = MIN(allowed, (size_t)((source->left.bytes + length - 1) / length));
    if (burst->next == burst->count) {
        offsets_fill(source->offsets[source->mix.first], burst->offsets, allowed);
        burst->next = 0;
        burst->count = allowed;
    }
    return MIN(allowed, burst->count - burst->next);
}

/* Each of these two returns how many it issued. Only the last can have failed. */
static size_t transfer_burst(struct loop *loop, size_t most, uint64_t limit, uint64_t *instants)
{
    const uint64_t *offsets = loop->burst.offsets + loop->burst.next;
    struct request *request = loop->requests;
    size_t count = 0;

    do {
        request->offset = offsets[count];
        request->result = loop->engine->transfer(loop->queues->engine_state, request);
        instants[++count] = loop_clock_now(&loop->clock);
    } while (request->result == request->length && count < most && instants[count] < limit);
    return count;
}

/* A call to the engine for each would cost 5% of the rate. `first` is the extent's first byte. */
static __attribute__((noinline)) size_t copy_burst(struct loop *loop, char *first, size_t most,
                                                   uint64_t limit, uint64_t *instants)
{
    const uint64_t *offsets = loop->burst.offsets + loop->burst.next;
    const struct loop_clock *clock = &loop->clock;
    uint64_t start = loop->files->offset, *last = instants + most, *instant = instants;
    char *buffer = loop->requests->buffer;
    size_t length = loop->requests->length;

    if (loop->requests->direction == DIR_READ) {
        do
            memcpy(buffer, first + (*offsets++ - start), length);
        while ((*++instant = loop_clock_now(clock)) < limit && instant < last);
    } else {
        do
            memcpy(first + (*offsets++ - start), buffer, length);
        while ((*++instant = loop_clock_now(clock)) < limit && instant < last);
    }
    loop->requests->result = (int64_t)length;
    return (size_t)(instant - instants);
}

static void record_burst(struct op_stats *stats, const uint64_t *instants, size_t count,
                         uint32_t length)
{
    struct histogram *histogram = stats->latency;
    uint64_t sum = 0, max = histogram->max;

    /* As histogram_add does, but with the two totals in registers. */
    for (size_t i = 0; i < count; i++) {
        uint64_t latency = since(instants[i], instants[i + 1]);

        histogram->counts[histogram_bucket(latency)]++;
        sum += latency;
        max = MAX(max, latency);
    }
    histogram->sum += sum;
    histogram->max = max;
    stats->ops += count;
    stats->bytes += (uint64_t)count * length;
    cell_write(stats->cell, stats->ops, stats->bytes);
}

int loop_run_in_bursts(struct loop *loop, struct error *err)
{
    struct request *request = loop->requests;
    struct budget *left = &loop->source.left;
    uint64_t instants[BURST_LENGTH + 1], limit;
    char *memory = loop->engine->address
                       ? loop->engine->address(loop->queues->engine_state, 0, loop->files->offset)
                       : NULL;

    request->length = offsets_fixed_length(loop->source.offsets[request->direction]);
    while (!stopped(loop) && left->bytes > 0 && left->ops > 0) {
        size_t count = plan_burst(loop, request->length);
        bool has_failed;

        instants[0] = loop_clock_now(&loop->clock);
        if (instants[0] >= left->deadline)
            break;
        limit = MIN(instants[0] + LONGEST_BURST, left->deadline);
        count = memory ? copy_burst(loop, memory, count, limit, instants)
                       : transfer_burst(loop, count, limit, instants);
        has_failed = request->result != request->length;
        loop->burst.next += count;
        left->ops -= (int64_t)count;
        left->bytes -= (int64_t)count * request->length;
        record_burst(loop->stats[request->direction], instants, count - has_failed,
                     request->length);
        if (has_failed && loop_fail(loop, request, err))
            return -1;
    }
    return 0;
}
