#include "agent/monitor/stalls.h"

#include <stdlib.h>
#include <string.h>

#include "proto/bounds.h"
#include "proto/histogram.h"

#define MAX_STRETCHES 16384
#define DEFAULT_PERCENT 20

/* Any number of empty ticks, then the busy one that ends them. */
struct stretch {
    uint64_t start; /* or the end of a deliberate pause, if that is later */
    uint64_t gap_end, end;
    double bytes; /* as if all threads were at work */
    bool paused;  /* in the busy tick */
};

/* What the job usually does. */
struct usual {
    double threshold; /* bytes a nanosecond */
    double bytes;     /* of a stretch */
    bool leaves_gaps; /* its operations outlast a tick, so an empty one means nothing */
};

/* Joins slow times into stalls. A list with no room only counts them. */
struct tracker {
    struct stall current; /* still growing */
    struct stall_list list;
    uint64_t least; /* stall_min */
};

struct stall_finder {
    const Iolab__Job *job;
    struct histogram rates, lengths, sizes; /* of the stretches so far */
    struct stretch *stretches;
    size_t count, capacity;

    bool started;
    uint64_t last_busy, judged_from, now; /* the stretch that is still open */

    struct tracker found;
    struct tracker preview; /* has seen the first `previewed` stretches */
    size_t previewed;
};

uint64_t stalls_tick_length(const Iolab__Job *job)
{
    return job->stall_min / 4;
}

struct stall_finder *stalls_new(const Iolab__Job *job)
{
    struct stall_finder *finder = xcalloc(1, sizeof *finder);

    finder->job = job;
    finder->found.least = finder->preview.least = job->stall_min;
    finder->found.list.stalls = xcalloc(MAX_LISTED_STALLS + 1, sizeof(struct stall));
    return finder;
}

static struct usual usual_of(const struct stall_finder *finder)
{
    const Iolab__Amount *below = finder->job->stall_below;
    double median = (double)histogram_percentile(&finder->rates, 50);
    double percent = below ? below->percent : DEFAULT_PERCENT;
    double per_second = below && below->has_bytes ? (double)below->bytes : median * percent / 100;

    return (struct usual){
        .threshold = per_second / 1e9,
        .bytes = (double)histogram_percentile(&finder->sizes, 50),
        .leaves_gaps =
            histogram_percentile(&finder->lengths, 50) > stalls_tick_length(finder->job) * 3 / 2,
    };
}

static void unlist(struct stall_list *list, size_t index)
{
    list->listed--;
    memmove(&list->stalls[index], &list->stalls[index + 1],
            (list->listed - index) * sizeof *list->stalls);
}

static void close_stall(struct tracker *tracker)
{
    struct stall_list *list = &tracker->list;
    size_t shortest = 0;

    if (tracker->current.duration < tracker->least)
        return;
    list->count++;
    list->total_time += tracker->current.duration;
    if (!list->stalls)
        return;
    list->stalls[list->listed++] = tracker->current;
    if (list->listed <= MAX_LISTED_STALLS)
        return;
    for (size_t i = 1; i < list->listed; i++)
        if (list->stalls[i].duration <= list->stalls[shortest].duration)
            shortest = i;
    unlist(list, shortest);
}

static void mark_slow(struct tracker *tracker, uint64_t start, uint64_t end, double bytes)
{
    if (start != tracker->current.start + tracker->current.duration) {
        close_stall(tracker);
        tracker->current = (struct stall){.start = start};
    }
    tracker->current.duration += end - start;
    tracker->current.bytes += bytes;
}

static void judge(struct tracker *tracker, const struct stretch *stretch, struct usual usual)
{
    bool gap_is_slow = true, tick_is_slow;

    if (usual.leaves_gaps) {
        /* A burst that catches up afterwards does not excuse the wait for it. */
        double bytes = stretch->bytes > 0 ? MIN(stretch->bytes, usual.bytes) : usual.bytes;

        gap_is_slow = tick_is_slow =
            bytes < usual.threshold * (double)(stretch->end - stretch->start);
    } else {
        tick_is_slow = stretch->bytes < usual.threshold * (double)(stretch->end - stretch->gap_end);
    }
    if (gap_is_slow && stretch->gap_end > stretch->start)
        mark_slow(tracker, stretch->start, stretch->gap_end, 0);
    if (tick_is_slow && !stretch->paused)
        mark_slow(tracker, stretch->gap_end, stretch->end, usual.leaves_gaps ? 0 : stretch->bytes);
}

static void judge_all(struct stall_finder *finder)
{
    struct usual usual = usual_of(finder);

    for (size_t i = 0; i < finder->count; i++)
        judge(&finder->found, &finder->stretches[i], usual);
    finder->count = finder->previewed = 0;
}

static void keep(struct stall_finder *finder, struct stretch stretch)
{
    if (finder->count == MAX_STRETCHES)
        judge_all(finder);
    if (finder->count == finder->capacity) {
        finder->capacity = MAX(finder->capacity * 2, 256);
        finder->stretches = xrealloc(finder->stretches, finder->capacity, sizeof stretch);
    }
    finder->stretches[finder->count++] = stretch;
}

/* The empty ticks since the last busy one. */
static struct stretch open_stretch(const struct stall_finder *finder)
{
    return (struct stretch){finder->judged_from, finder->now, finder->now, 0, true};
}

void stalls_add(struct stall_finder *finder, struct tick tick)
{
    uint64_t length;

    if (!finder->started)
        finder->last_busy = finder->judged_from = tick.start;
    finder->started = true;
    /* A pause excuses its own ticks, and not the empty ones before it. */
    if (!tick.bytes && tick.paused && finder->now > finder->judged_from)
        keep(finder, open_stretch(finder));
    finder->now = tick.end;
    if (!tick.bytes) {
        finder->judged_from = tick.paused ? tick.end : finder->judged_from;
        return;
    }
    length = MAX(tick.end - finder->last_busy, 1);
    histogram_add(&finder->rates,
                  (uint64_t)MIN((double)tick.bytes * 1e9 / (double)length, (double)MAX_SIZE));
    histogram_add(&finder->lengths, length);
    histogram_add(&finder->sizes, tick.bytes);
    keep(finder, (struct stretch){finder->judged_from, tick.start, tick.end,
                                  (double)tick.bytes / tick.active_part, tick.paused});
    finder->last_busy = finder->judged_from = tick.end;
}

struct stall_preview stalls_so_far(struct stall_finder *finder)
{
    struct stretch open = open_stretch(finder);
    struct tracker tracker;
    struct usual usual;
    bool ongoing;

    if (!finder->count) /* the first operation may just be a long one */
        return (struct stall_preview){0};
    usual = usual_of(finder);
    while (finder->previewed < finder->count)
        judge(&finder->preview, &finder->stretches[finder->previewed++], usual);
    tracker = finder->preview;
    judge(&tracker, &open, usual);
    close_stall(&tracker);
    ongoing = tracker.current.duration >= tracker.least &&
              tracker.current.start + tracker.current.duration == finder->now;
    return (struct stall_preview){tracker.list.count, ongoing ? tracker.current.duration : 0};
}

struct stall_list stalls_finish(struct stall_finder *finder)
{
    struct stall_list *list = &finder->found.list;
    double threshold = usual_of(finder).threshold;

    /* A stall that is still going counts. */
    keep(finder, open_stretch(finder));
    judge_all(finder);
    close_stall(&finder->found);
    for (size_t i = list->listed; i--;) {
        if (list->stalls[i].bytes <= threshold * (double)list->stalls[i].duration)
            continue;
        list->count--;
        list->total_time -= list->stalls[i].duration;
        unlist(list, i);
    }
    return *list;
}

void stalls_free(struct stall_finder *finder)
{
    free(finder->found.list.stalls);
    free(finder->stretches);
    free(finder);
}
