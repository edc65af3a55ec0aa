#include "controller/analysis/signals.h"

#include <stdlib.h>
#include <string.h>

#define MARGIN 0.1
#define UNTESTED_RATIO 2
#define OPS "trial_ops"
#define DURATION "trial_ns"

struct signal {
    struct metric metric;
    const char *counter, *per;
    double floor; /* added before comparing, so that amounts too small to matter look alike */
};

/* clang-format off */
#define SIGNAL(name, words, quantity, counter, per, floor) \
    {{name, words, QUANTITY_##quantity, false, false}, "counter." counter, per, floor}
#define PER_OP(counter, words, quantity, floor) \
    SIGNAL(counter "_per_op", words " per operation", quantity, counter, OPS, floor)
#define SHARE(name, words) SIGNAL(name "_share", words, SHARE, name "_ns", DURATION, 0.25)
#define LEVEL(counter, words, quantity, floor) SIGNAL(counter, words, quantity, counter, NULL, floor)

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
           "counter.device_reads", 1),
    SIGNAL("device_write_size", "the size of a device write", BYTES, "device_write_bytes",
           "counter.device_writes", 1),
    SHARE("device_busy", "time that the device was busy"),
    SHARE("io_pressure", "time that some task waited for I/O"),
    SHARE("cpu_pressure", "time that some task waited for a CPU"),
    SHARE("memory_pressure", "time that some task waited for memory"),
    SHARE("steal", "CPU time stolen by the hypervisor"),
};
/* clang-format on */

#define SIGNALS COUNT_OF(signals)
#define FEWEST_REQUESTS 50 /* with fewer, their size is that of someone else's */

/* After the first metric come these, and then for each signal its counter and its divisor. */
enum {
    COLUMN_WRITES = 1,
    COLUMN_FLUSHES,
    COLUMN_WRITE_BYTES,
    COLUMN_OWN_SYNCS,
    COLUMN_OWN_WRITE_BYTES,
    COLUMN_SIGNALS,
};

#define COLUMNS (COLUMN_SIGNALS + 2 * SIGNALS)
#define DEVICE_WRITES "counter.device_writes"

void signals_request(struct dataset *dataset, const struct metric *first, struct arena *arena)
{
    struct metric *metrics = arena_calloc(arena, COLUMNS, sizeof *metrics);

    metrics[0] = *first;
    metrics[COLUMN_WRITES].name = DEVICE_WRITES;
    metrics[COLUMN_FLUSHES].name = "counter.device_flushes";
    metrics[COLUMN_WRITE_BYTES].name = "counter.device_write_bytes";
    metrics[COLUMN_OWN_SYNCS].name = "trial_syncs";
    metrics[COLUMN_OWN_WRITE_BYTES].name = "trial_write_bytes";
    for (size_t i = 0; i < SIGNALS; i++) {
        metrics[COLUMN_SIGNALS + 2 * i].name = signals[i].counter;
        metrics[COLUMN_SIGNALS + 2 * i + 1].name = signals[i].per ? signals[i].per : OPS;
    }
    dataset->metrics = metrics;
    dataset->metric_count = COLUMNS;
}

/*
 * The kernel counts a bare flush as a write of no bytes. Where the device wrote only the jobs' own
 * data, all its flushes were bare. A journal's come with data, and then there is no telling.
 */
static double writes_with_data(const double *trial)
{
    double writes = trial[COLUMN_WRITES], flushes = trial[COLUMN_FLUSHES];
    double bare = flushes == 0 ? 0 : fmax(flushes, trial[COLUMN_OWN_SYNCS]);

    if (bare <= writes / 20)
        return writes;
    if (isnan(flushes) || bare >= writes ||
        trial[COLUMN_WRITE_BYTES] > 1.1 * trial[COLUMN_OWN_WRITE_BYTES])
        return (double)NAN;
    return writes - bare;
}

static double reading(const double *trial, size_t column, const char *name)
{
    return name && !strcmp(name, DEVICE_WRITES) ? writes_with_data(trial) : trial[column];
}

static double derive(const struct signal *signal, double counter, double divisor)
{
    if (!signal->per)
        return counter;
    return divisor >= (signal->per[0] == 'c' ? FEWEST_REQUESTS : 1) ? counter / divisor
                                                                    : (double)NAN;
}

/* Each signal has a column with its floor added, and then, after all of those, one without. */
struct dataset signals_derive(const struct dataset *gathered, struct arena *arena)
{
    struct metric *metrics = arena_calloc(arena, 2 * SIGNALS, sizeof *metrics);
    struct dataset derived = {
        .metrics = metrics,
        .metric_count = 2 * SIGNALS,
        .batches = arena_copy(arena, gathered->batches, gathered->count * sizeof(struct batch)),
        .count = gathered->count,
    };

    for (size_t i = 0; i < SIGNALS; i++)
        metrics[i] = metrics[SIGNALS + i] = signals[i].metric;
    for (struct batch *batch = derived.batches; batch < derived.batches + derived.count; batch++) {
        const double *from = batch->values;
        double *to = batch->values = arena_calloc(arena, batch->count * 2 * SIGNALS, sizeof *to);

        for (size_t t = 0; t < batch->count; t++, from += COLUMNS, to += 2 * SIGNALS) {
            for (size_t i = 0; i < SIGNALS; i++) {
                to[SIGNALS + i] =
                    derive(&signals[i], reading(from, COLUMN_SIGNALS + 2 * i, signals[i].counter),
                           reading(from, COLUMN_SIGNALS + 2 * i + 1, signals[i].per));
                to[i] = to[SIGNALS + i] + signals[i].floor;
            }
        }
    }
    return derived;
}

struct pair signals_pair(const struct dataset *derived, const struct dataset *gathered,
                         const struct pair *pair, struct arena *arena)
{
    struct pair twin = *pair;
    struct side *sides[] = {&twin.baseline, &twin.other};

    for (size_t s = 0; s < COUNT_OF(sides); s++) {
        const struct batch **batches = sides[s]->batches =
            arena_copy(arena, sides[s]->batches, sides[s]->count * sizeof *batches);

        for (size_t i = 0; i < sides[s]->count; i++)
            batches[i] = derived->batches + (batches[i] - gathered->batches);
    }
    return twin;
}

double signals_typical(const struct dataset *derived, struct side side, const char *name)
{
    for (size_t i = 0; i < SIGNALS; i++)
        if (!strcmp(signals[i].metric.name, name))
            return samples_typical(derived, side, SIGNALS + i);
    return (double)NAN;
}

static int strongest_first(const void *a, const void *b)
{
    double first = ((const struct clue *)a)->strength, second = ((const struct clue *)b)->strength;

    return (first < second) - (first > second);
}

struct clues signals_compare(const struct dataset *derived, const struct pair *pair,
                             struct arena *arena)
{
    struct pair own = *pair;
    struct arena scratch = {0};
    struct verdicts verdicts = verdicts_make(derived, SIGNALS, &(struct pairs){&own, 1, NULL},
                                             MARGIN, (struct drift){0, NULL}, &scratch);
    struct clues clues = {0};

    for (size_t i = 0; i < verdicts.count; i++) {
        const struct contrast *contrast = &verdicts.list[i];
        size_t plain = (size_t)(contrast->metric - derived->metrics) + SIGNALS;
        double strength = fabs(log(contrast->ratio));
        bool tested = !isnan(contrast->p_value);

        if (tested ? contrast->verdict >= VERDICT_BETTER : strength > log(UNTESTED_RATIO))
            *ARENA_PUSH(arena, clues.list, clues.count) =
                (struct clue){contrast->metric, samples_typical(derived, pair->baseline, plain),
                              samples_typical(derived, pair->other, plain), strength, tested};
    }
    if (clues.count)
        qsort(clues.list, clues.count, sizeof *clues.list, strongest_first);
    arena_free(&scratch);
    return clues;
}
