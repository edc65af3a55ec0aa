#include "controller/analysis/signals.h"
#include "controller/analysis/differences.h"
#include "controller/analysis/samples.h"
#include "controller/analysis/verdicts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MARGIN 0.1
#define UNTESTED_RATIO 2
#define FEWEST_REQUESTS 50 /* with fewer, their size is that of someone else's */

/* What a counter is divided by, unless that is another counter. */
enum divisor {
    BY_NOTHING,
    BY_OPERATIONS,
    BY_TIME,
    BY_COUNTER,
};

struct signal {
    struct metric metric;
    const char *counter;
    enum divisor divisor;
    const char *per;
    double floor; /* added before comparing, so that amounts too small to matter look alike */
};

/* clang-format off */
#define SIGNAL(name, words, kind, counter, divisor, per, floor) \
    {{name, words, .quantity = QUANTITY_##kind}, counter, divisor, per, floor}
#define PER_OP(counter, words, kind, floor) \
    SIGNAL(counter "_per_op", words " per operation", kind, counter, BY_OPERATIONS, NULL, floor)
#define SHARE(name, words) SIGNAL(name "_share", words, SHARE, name "_ns", BY_TIME, NULL, 0.25)
#define LEVEL(counter, words, kind, floor) SIGNAL(counter, words, kind, counter, BY_NOTHING, NULL, floor)

static const struct signal signals[] = {
    LEVEL("buffer_bytes", "buffer memory", BYTES, 65536),
    LEVEL("buffer_distinct_pages", "distinct physical pages behind the buffers", COUNT, 0.01),
    LEVEL("buffer_segments", "physically contiguous pieces of the buffers", COUNT, 1),
    LEVEL("buffer_locked_bytes", "buffer memory that is locked", BYTES, 65536),
    LEVEL("buffer_huge_bytes", "buffer memory in huge pages", BYTES, 65536),
    LEVEL("map_resident_bytes", "mapped memory that is resident", BYTES, 65536),
    LEVEL("map_distinct_pages", "distinct physical pages behind the mappings", COUNT, 1),
    LEVEL("map_segments", "physically contiguous pieces of the mappings", COUNT, 16),
    LEVEL("map_locked_bytes", "mapped memory that is locked", BYTES, 65536),
    LEVEL("map_huge_bytes", "mapped memory in huge pages", BYTES, 65536),
    LEVEL("dirty_bytes", "the peak of dirty memory", BYTES, 32 << 20),
    LEVEL("writeback_bytes", "the peak of memory under writeback", BYTES, 8 << 20),
    PER_OP("cpu_ns", "CPU time", TIME, 1),
    PER_OP("minor_faults", "minor faults", COUNT, 0.02),
    PER_OP("major_faults", "major faults", COUNT, 0.001),
    PER_OP("voluntary_switches", "sleeps", COUNT, 0.01),
    PER_OP("involuntary_switches", "preemptions", COUNT, 0.02),
    PER_OP("dirtied_bytes", "memory dirtied", BYTES, 2048),
    PER_OP("written_back_bytes", "memory written back", BYTES, 2048),
    PER_OP("direct_reclaim_pages", "pages scanned by direct reclaim", COUNT, 0.01),
    PER_OP("background_reclaim_pages", "pages scanned by background reclaim", COUNT, 0.1),
    PER_OP("compaction_stalls", "waits for compaction", COUNT, 0.001),
    PER_OP("thp_faults", "huge pages granted", COUNT, 0.001),
    PER_OP("thp_fallbacks", "huge pages denied", COUNT, 0.001),
    PER_OP("device_reads", "device reads", COUNT, 0.02),
    PER_OP("device_writes", "device writes", COUNT, 0.02),
    PER_OP("device_read_bytes", "bytes read from the device", BYTES, 2048),
    PER_OP("device_write_bytes", "bytes written to the device", BYTES, 2048),
    PER_OP("device_read_merges", "merged reads", COUNT, 0.02),
    PER_OP("device_write_merges", "merged writes", COUNT, 0.02),
    PER_OP("device_flushes", "device cache flushes", COUNT, 0.01),
    SIGNAL("device_read_size", "the size of a device read", BYTES, "device_read_bytes",
           BY_COUNTER, "device_reads", 1),
    SIGNAL("device_write_size", "the size of a device write", BYTES, "device_write_bytes",
           BY_COUNTER, "device_writes", 1),
    SHARE("device_busy", "time that the device was busy"),
    SHARE("io_pressure", "time that some task waited for I/O"),
    SHARE("cpu_pressure", "time that some task waited for a CPU"),
    SHARE("memory_pressure", "time that some task waited for memory"),
    SHARE("steal", "CPU time stolen by the hypervisor"),
};
/* clang-format on */

#define SIGNALS COUNT_OF(signals)
/* Where the dataset has what signals are made from. */
struct columns {
    size_t counters[SIGNALS], divisors[SIGNALS];
    size_t writes, flushes, write_bytes, own_syncs, own_write_bytes;
};

static struct columns find_columns(struct dataset *dataset)
{
    struct columns columns = {
        .writes = dataset_column(dataset, COUNTER_METRIC("device_writes")),
        .flushes = dataset_column(dataset, COUNTER_METRIC("device_flushes")),
        .write_bytes = dataset_column(dataset, COUNTER_METRIC("device_write_bytes")),
        .own_syncs = dataset_column(dataset, (struct metric){.source = SOURCE_TRIAL_OPS,
                                                             .item = operations[DIR_SYNC].name}),
        .own_write_bytes =
            dataset_column(dataset, (struct metric){.source = SOURCE_TRIAL_BYTES,
                                                    .item = operations[DIR_WRITE].name}),
    };

    for (size_t i = 0; i < SIGNALS; i++) {
        struct metric divisor = {.source = signals[i].divisor == BY_TIME ? SOURCE_TRIAL_TIME
                                                                         : SOURCE_TRIAL_OPS};

        columns.counters[i] = dataset_column(dataset, COUNTER_METRIC(signals[i].counter));
        columns.divisors[i] =
            dataset_column(dataset, signals[i].per ? COUNTER_METRIC(signals[i].per) : divisor);
    }
    return columns;
}

void signals_request(struct dataset *dataset)
{
    find_columns(dataset);
}

/*
 * The kernel counts a bare flush as a write of no bytes. Where the device wrote only the jobs' own
 * data, all its flushes were bare. A journal's come with data, and then there is no telling.
 */
static double reading(const struct columns *columns, const double *trial, size_t column)
{
    double writes = trial[columns->writes], flushes = trial[columns->flushes];
    double bare = flushes == 0 ? 0 : fmax(flushes, trial[columns->own_syncs]);

    if (column != columns->writes || bare <= writes / 20)
        return trial[column];
    if (isnan(flushes) || bare >= writes ||
        trial[columns->write_bytes] > 1.1 * trial[columns->own_write_bytes])
        return (double)NAN;
    return writes - bare;
}

static double derive(const struct columns *columns, const double *trial, size_t signal)
{
    double counter = reading(columns, trial, columns->counters[signal]);
    double divisor = reading(columns, trial, columns->divisors[signal]);

    if (signals[signal].divisor == BY_NOTHING)
        return counter;
    return divisor >= (signals[signal].per ? FEWEST_REQUESTS : 1) ? counter / divisor : (double)NAN;
}

/* Each signal has a column with its floor added, and then, after all of those, one without. */
static struct dataset derive_all(struct dataset *gathered, struct arena *arena)
{
    struct columns columns = find_columns(gathered);
    struct dataset derived = {
        .metrics = arena_calloc(arena, 2 * SIGNALS, sizeof(struct metric)),
        .metric_count = 2 * SIGNALS,
        .list = arena_copy(arena, gathered->list, gathered->count * sizeof(struct batch)),
        .count = gathered->count,
    };

    for (size_t i = 0; i < SIGNALS; i++)
        derived.metrics[i] = derived.metrics[SIGNALS + i] = signals[i].metric;
    FOR_EACH (batch, derived) {
        const double *from = batch->values;
        double *to = batch->values = arena_calloc(arena, batch->count * 2 * SIGNALS, sizeof *to);

        for (size_t t = 0; t < batch->count;
             t++, from += gathered->metric_count, to += 2 * SIGNALS) {
            for (size_t i = 0; i < SIGNALS; i++) {
                to[SIGNALS + i] = derive(&columns, from, i);
                to[i] = to[SIGNALS + i] + signals[i].floor;
            }
        }
    }
    return derived;
}

static struct batches in_derived(const struct dataset *derived, const struct dataset *gathered,
                                 struct batches batches, struct arena *arena)
{
    batches.list = arena_copy(arena, batches.list, batches.count * sizeof *batches.list);
    FOR_EACH (batch, batches)
        *batch = derived->list + (*batch - gathered->list);
    return batches;
}

static double typical(const struct dataset *derived, struct batches side, const char *name)
{
    size_t signal = 0;

    while (strcmp(signals[signal].metric.name, name) != 0)
        signal++;
    return samples_typical(derived, side, SIGNALS + signal);
}

/* Only the zero page can stand behind several pages of buffers at once. */
static bool is_zero_page(const struct dataset *derived, struct batches side)
{
    const char *page_size = facts_get(side.list[0]->facts, "page_size");

    return page_size && typical(derived, side, "buffer_distinct_pages") < 1.01 &&
           typical(derived, side, "buffer_bytes") > 1.5 * strtod(page_size, NULL);
}

static int strongest_first(const void *a, const void *b)
{
    return COMPARE(((const struct clue *)b)->strength, ((const struct clue *)a)->strength);
}

static void find_clues(struct explanation *explanation, const struct dataset *derived,
                       struct pair pair, struct arena *arena)
{
    struct arena scratch = {0};
    struct comparison verdicts = verdicts_make(derived, SIGNALS, &(struct pairs){&pair, 1, NULL},
                                               MARGIN, (struct drift){0, NULL}, &scratch);

    FOR_EACH (contrast, verdicts) {
        struct clue clue = {contrast->metric, .strength = fabs(log(contrast->ratio)),
                            .tested = !isnan(contrast->p_value)};

        if (clue.tested ? !verdict_is_difference(contrast->verdict)
                        : !(clue.strength > log(UNTESTED_RATIO)))
            continue;
        clue.before = typical(derived, pair.baseline.batches, clue.signal->name);
        clue.after = typical(derived, pair.other.batches, clue.signal->name);
        clue.is_zero_page = !strcmp(clue.signal->name, "buffer_distinct_pages") &&
                            is_zero_page(derived, clue.before < clue.after ? pair.baseline.batches
                                                                           : pair.other.batches);
        *ARENA_PUSH(arena, explanation->clues.list, explanation->clues.count) = clue;
    }
    SORT(explanation->clues, strongest_first);
    arena_free(&scratch);
}

static bool has_counters(struct batches side)
{
    FOR_EACH (batch, side)
        if ((*batch)->run->tool == TOOL_IOLAB)
            return true;
    return false;
}

struct explanation *signals_explain(struct dataset *dataset, const struct comparison *comparison,
                                    struct arena *arena)
{
    struct explanation *all = arena_calloc(arena, comparison->count, sizeof *all), *next = all;
    struct dataset derived = derive_all(dataset, arena);

    FOR_EACH (contrast, *comparison) {
        struct pair twin = *contrast->pair;

        next->contrast = contrast;
        next->has_counters =
            has_counters(twin.baseline.batches) && has_counters(twin.other.batches);
        next->differences = differences_besides(dataset, contrast->pair, arena);
        twin.baseline.batches = in_derived(&derived, dataset, twin.baseline.batches, arena);
        twin.other.batches = in_derived(&derived, dataset, twin.other.batches, arena);
        find_clues(next++, &derived, twin, arena);
    }
    return all;
}
