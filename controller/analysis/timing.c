#include "controller/analysis/timing.h"

#include <math.h>

#include "controller/analysis/stats.h"

static void find_periods(struct stalls stalls)
{
    double *starts = xcalloc(stalls.count, sizeof *starts);

    for (size_t first = 0, end = 0; first < stalls.count; first = end) {
        double period;

        for (; end < stalls.count && stalls.list[end].trial_id == stalls.list[first].trial_id &&
               text_equal(stalls.list[end].job.name, stalls.list[first].job.name);
             end++)
            starts[end] = (double)stalls.list[end].start_ns;
        period = stats_period(starts + first, end - first);
        for (size_t i = first; i < end; i++)
            stalls.list[i].period_ns = (int64_t)period;
    }
    free(starts);
}

static int by_trial_and_start(const void *a, const void *b)
{
    const struct stall *first = a, *second = b;
    int order = COMPARE(first->trial_id, second->trial_id);

    return order ? order : COMPARE(first->start_ns, second->start_ns);
}

static double total_time(struct stalls stalls)
{
    struct arena arena = {0};
    int64_t covered = 0;
    double total = 0;

    stalls.list = arena_copy(&arena, stalls.list, stalls.count * sizeof *stalls.list);
    SORT(stalls, by_trial_and_start);
    FOR_EACH (stall, stalls) {
        bool follows = stall > stalls.list && stall[-1].trial_id == stall->trial_id;
        int64_t from = follows ? MAX(covered, stall->start_ns) : stall->start_ns;

        covered = MAX(from, stall->start_ns + stall->duration_ns);
        total += (double)(covered - from);
    }
    arena_free(&arena);
    return total;
}

void timing_settle_stalls(struct stalls *stalls)
{
    find_periods(*stalls);
    stalls->total_ns = total_time(*stalls);
}

/* Whether a stall begins or ends within an interval, or at its end. */
static bool holds_an_edge(struct interval interval, struct stalls stalls)
{
    int64_t from = interval.start_ns, to = from + interval.duration_ns;

    FOR_EACH (stall, stalls) {
        int64_t end = stall->start_ns + stall->duration_ns;

        if ((from < stall->start_ns && stall->start_ns <= to) || (from < end && end <= to))
            return true;
    }
    return false;
}

void timing_thin(struct series *series, size_t most, struct stalls stalls)
{
    size_t count = series->count, parts = MIN(count, most);

    series->count = 0;
    for (size_t i = 0; i < count;) {
        struct interval joined = {series->list[i].start_ns, 0, 0};
        size_t part = i * parts / count;
        bool is_ended = false;

        for (; i < count && i * parts / count == part && !is_ended; i++) {
            double value = series->list[i].value;

            joined.duration_ns += series->list[i].duration_ns;
            joined.value = series->is_level ? fmax(joined.value, value) : joined.value + value;
            is_ended = holds_an_edge(series->list[i], stalls);
        }
        joined.value *= series->is_level ? 1 : 1e9 / (double)joined.duration_ns;
        series->list[series->count++] = joined;
    }
}
