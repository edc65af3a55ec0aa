/*
 * The measured loop for the simplest jobs of engines that block. An operation on mapped memory
 * takes as little as 200 ns, so offsets are chosen beforehand, and latencies are counted
 * afterwards, for many at a time. Between two operations there is then only the reading of the
 * clock.
 */
#include "agent/worker/load/loop_internal.h"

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

/* Returns how many it issued. Only the last can have failed. */
static size_t issue_burst(struct loop *loop, struct request *request, size_t most,
                          uint64_t *instants)
{
    int64_t (*transfer)(void *, const struct request *) = loop->engine->transfer;
    const uint64_t *offsets = loop->burst.offsets + loop->burst.next;
    const struct loop_clock clock = loop->clock;
    uint64_t limit = MIN(instants[0] + LONGEST_BURST, loop->source.left.deadline);
    void *state = loop->queues->engine_state;
    int64_t length = request->length, result;
    size_t count = 0;

    do {
        request->offset = offsets[count];
        result = transfer(state, request);
        instants[++count] = loop_clock_now(&clock);
    } while (result == length && count < most && instants[count] < limit);
    request->result = result;
    return count;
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
    uint64_t instants[BURST_LENGTH + 1];

    request->length = offsets_fixed_length(loop->source.offsets[request->direction]);
    while (!stopped(loop) && left->bytes > 0 && left->ops > 0) {
        size_t count = plan_burst(loop, request->length);
        bool has_failed;

        instants[0] = loop_clock_now(&loop->clock);
        if (instants[0] >= left->deadline)
            break;
        count = issue_burst(loop, request, count, instants);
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
