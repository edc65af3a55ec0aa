#include "agent/monitor/stack_log.h"

#include <string.h>
#include <xxhash.h>

#define BUCKETS 1024

/* Of a trial with one job. Several share these, down to a sixteenth each. */
#define MOST_STACKS 8192
#define MOST_SLICES 8192
#define MOST_ENTRIES 65536

struct entry {
    uint32_t stack;
    float time;
};

struct slice {
    uint64_t start, end;
    float pace; /* bytes a nanosecond, from the last slice that moved any to the next */
    uint32_t entries;
};

struct stack_slices {
    struct slice *list;
    size_t count;
    struct entry *entries; /* those of each slice in turn */
    size_t entry_count;
    uint32_t *open; /* the stacks that have time `in_slice` */
    size_t open_count;

    size_t sharers;
    uint32_t buckets[BUCKETS];
    struct arena keys;
};

/* Makes room for one more in an array whose capacity is the next power of two. */
static void *grow(void *items, size_t count, size_t size)
{
    return items && count & (count - 1) ? items : xrealloc(items, MAX(2 * count, 1), size);
}

#define PUSH(items, count) ((items) = grow(items, count, sizeof *(items)), &(items)[(count)++])

void stack_log_init(struct stack_log *log, size_t jobs)
{
    *log = (struct stack_log){.slices = xcalloc(1, sizeof *log->slices)};
    log->slices->sharers = MIN(jobs, 16);
}

void stack_log_free(struct stack_log *log)
{
    arena_free(&log->slices->keys);
    free(log->slices->list);
    free(log->slices->entries);
    free(log->slices->open);
    free(log->slices);
    free(log->list);
}

static bool is_same(struct stack_key a, struct stack_key b)
{
    return a.state == b.state && a.is_helper == b.is_helper && a.is_faulting == b.is_faulting &&
           a.is_named == b.is_named && a.size == b.size && !memcmp(a.frames, b.frames, a.size);
}

static uint32_t find(struct stack_log *log, struct stack_key key, bool may_add)
{
    uint32_t *bucket = &log->slices->buckets[XXH64(key.frames, key.size, 0) % BUCKETS];

    for (uint32_t at = *bucket; at; at = log->list[at - 1].next)
        if (is_same(log->list[at - 1].key, key))
            return at - 1;
    if (!may_add)
        return UINT32_MAX;
    key.frames = arena_copy(&log->slices->keys, key.frames, key.size);
    *PUSH(log->list, log->count) = (struct logged_stack){.key = key, .next = *bucket};
    *bucket = (uint32_t)log->count;
    return *bucket - 1;
}

uint32_t stack_log_find(struct stack_log *log, struct stack_key key)
{
    uint32_t place = find(log, key, log->count < MOST_STACKS / log->slices->sharers);

    if (place != UINT32_MAX)
        return place;
    key.is_named = true;
    key.frames = OTHER_FRAME ";";
    key.size = sizeof OTHER_FRAME ";";
    return find(log, key, true);
}

static void add_to_slice(struct stack_log *log, uint32_t stack, double time)
{
    if (time > 0 && log->list[stack].in_slice == 0)
        *PUSH(log->slices->open, log->slices->open_count) = stack;
    log->list[stack].in_slice += time;
}

void stack_log_add(struct stack_log *log, uint32_t stack, double time)
{
    log->list[stack].time += time;
    add_to_slice(log, stack, time);
}

static int slower_first(const void *a, const void *b)
{
    const struct slice *first = a, *second = b;
    int order = COMPARE(first->pace, second->pace);

    return order ? order : COMPARE(first->start, second->start);
}

static void forget_faster_half(struct stack_slices *slices)
{
    struct slice *sorted = xcalloc(slices->count, sizeof *sorted), middle;
    const struct entry *from = slices->entries;
    size_t count = slices->count;

    memcpy(sorted, slices->list, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, slower_first);
    middle = sorted[count / 2];
    free(sorted);
    slices->count = slices->entry_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct slice slice = slices->list[i];

        if (slower_first(&slice, &middle) < 0) {
            memmove(slices->entries + slices->entry_count, from, slice.entries * sizeof *from);
            slices->entry_count += slice.entries;
            slices->list[slices->count++] = slice;
        }
        from += slice.entries;
    }
}

/* Slices in a row that moved nothing become one, so that a hang of any length takes no room. */
static struct slice slice_of(struct stack_log *log, struct tick tick)
{
    struct stack_slices *slices = log->slices;
    struct slice *last = slices->count ? &slices->list[slices->count - 1] : NULL;
    bool follows_gap = last && last->pace == 0 && last->end == tick.start;
    uint64_t since = follows_gap ? last->start : tick.start;
    float pace = (float)tick.bytes / (float)MAX(tick.end - since, 1);

    if (!follows_gap || tick.bytes) {
        if (follows_gap)
            last->pace = pace;
        return (struct slice){tick.start, tick.end, pace, 0};
    }
    for (uint32_t i = 0; i < last->entries; i++) {
        struct entry entry = slices->entries[--slices->entry_count];

        add_to_slice(log, entry.stack, entry.time);
    }
    slices->count--;
    return (struct slice){since, tick.end, 0, 0};
}

void stack_log_end_slice(struct stack_log *log, struct tick tick)
{
    struct stack_slices *slices = log->slices;
    bool may_be_stall = !tick.paused && tick.end > tick.start;
    struct slice slice = may_be_stall ? slice_of(log, tick) : (struct slice){0};

    while (slices->count &&
           (slices->count >= MOST_SLICES / slices->sharers ||
            slices->entry_count + slices->open_count > MOST_ENTRIES / slices->sharers))
        forget_faster_half(slices);
    for (; slices->open_count; slices->open_count--) {
        uint32_t stack = slices->open[slices->open_count - 1];

        if (may_be_stall)
            *PUSH(slices->entries, slices->entry_count) =
                (struct entry){stack, (float)log->list[stack].in_slice};
        log->list[stack].in_slice = 0;
        slice.entries++;
    }
    if (may_be_stall && slice.entries)
        *PUSH(slices->list, slices->count) = slice;
}

void stack_log_select(struct stack_log *log, const struct stall *stall)
{
    const struct entry *entries = log->slices->entries;

    FOR_EACH (stack, *log)
        stack->in_stall = 0;
    FOR_EACH (slice, *log->slices) {
        uint64_t first = MAX(slice->start, stall->start);
        uint64_t last = MIN(slice->end, stall->start + stall->duration);

        for (uint32_t i = 0; first < last && i < slice->entries; i++)
            log->list[entries[i].stack].in_stall +=
                entries[i].time * (double)(last - first) / (double)(slice->end - slice->start);
        entries += slice->entries;
    }
}
