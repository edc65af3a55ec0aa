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
    const char *counter; /* NULL for the syncs of the trial's own jobs */
    enum divisor divisor;
    const char *per;
    double floor; /* added before comparing, so that amounts too small to matter look alike */
    enum topic topic;
};

/* clang-format off */
#define SIGNAL(topic, name, words, kind, counter, divisor, per, floor) \
    {{name, words, .quantity = QUANTITY_##kind}, counter, divisor, per, floor, TOPIC_##topic}
#define PER_OP(topic, counter, words, kind, floor) \
    SIGNAL(topic, counter "_per_op", words " per operation", kind, counter, BY_OPERATIONS, NULL, floor)
#define SHARE(topic, name, words) SIGNAL(topic, name "_share", words, SHARE, name "_ns", BY_TIME, NULL, 0.25)
#define LEVEL(topic, counter, words, kind, floor) \
    SIGNAL(topic, counter, words, kind, counter, BY_NOTHING, NULL, floor)

static const struct signal table[] = {
    LEVEL(BUFFERS, "buffer_bytes", "buffer memory", BYTES, 65536),
    LEVEL(BUFFERS, "buffer_distinct_pages", "distinct physical pages behind the buffers", COUNT, 0.01),
    LEVEL(BUFFERS, "buffer_segments", "physically contiguous pieces of the buffers", COUNT, 1),
    LEVEL(BUFFERS, "buffer_locked_bytes", "buffer memory that is locked", BYTES, 65536),
    LEVEL(BUFFERS, "buffer_huge_bytes", "buffer memory in huge pages", BYTES, 65536),
    LEVEL(MAPPINGS, "map_resident_bytes", "mapped memory that is resident", BYTES, 65536),
    LEVEL(MAPPINGS, "map_distinct_pages", "distinct physical pages behind the mappings", COUNT, 1),
    LEVEL(MAPPINGS, "map_segments", "physically contiguous pieces of the mappings", COUNT, 16),
    LEVEL(MAPPINGS, "map_locked_bytes", "mapped memory that is locked", BYTES, 65536),
    LEVEL(MAPPINGS, "map_huge_bytes", "mapped memory in huge pages", BYTES, 65536),
    LEVEL(WRITES, "dirty_bytes", "the peak of dirty memory", BYTES, 32 << 20),
    LEVEL(WRITES, "writeback_bytes", "the peak of memory under writeback", BYTES, 8 << 20),
    SIGNAL(SYNCS, "syncs_per_op", "syncs per operation", COUNT, NULL, BY_OPERATIONS, NULL, 0.001),
    PER_OP(BUDGET, "cpu_ns", "CPU time", TIME, 1),
    PER_OP(FAULTS, "minor_faults", "minor page faults", COUNT, 0.02),
    PER_OP(FAULTS, "major_faults", "major page faults", COUNT, 0.001),
    PER_OP(BUDGET, "voluntary_switches", "sleeps", COUNT, 0.01),
    PER_OP(CPUS, "involuntary_switches", "preemptions", COUNT, 0.02),
    PER_OP(WRITES, "dirtied_bytes", "memory dirtied", BYTES, 2048),
    PER_OP(WRITES, "written_back_bytes", "memory written back", BYTES, 2048),
    PER_OP(RECLAIM, "direct_reclaim_pages", "pages scanned by direct reclaim", COUNT, 0.01),
    PER_OP(RECLAIM, "background_reclaim_pages", "pages scanned by background reclaim", COUNT, 0.1),
    PER_OP(RECLAIM, "compaction_stalls", "waits for compaction", COUNT, 0.001),
    PER_OP(MAPPINGS, "thp_faults", "huge pages granted", COUNT, 0.001),
    PER_OP(MAPPINGS, "thp_fallbacks", "huge pages denied", COUNT, 0.001),
    PER_OP(READS, "device_reads", "device reads", COUNT, 0.02),
    PER_OP(WRITES, "device_writes", "device writes", COUNT, 0.02),
    PER_OP(READS, "device_read_bytes", "bytes read from the device", BYTES, 2048),
    PER_OP(WRITES, "device_write_bytes", "bytes written to the device", BYTES, 2048),
    PER_OP(READS, "device_read_merges", "merged reads", COUNT, 0.02),
    PER_OP(WRITES, "device_write_merges", "merged writes", COUNT, 0.02),
    PER_OP(WRITES, "device_flushes", "device cache flushes", COUNT, 0.01),
    SIGNAL(READS, "device_read_size", "the size of a device read", BYTES, "device_read_bytes",
           BY_COUNTER, "device_reads", 1),
    SIGNAL(WRITES, "device_write_size", "the size of a device write", BYTES, "device_write_bytes",
           BY_COUNTER, "device_writes", 1),
    SHARE(DEVICE, "device_busy", "time that the device was busy"),
    SHARE(BUDGET, "io_pressure", "time that some task waited for I/O"),
    SHARE(CPUS, "cpu_pressure", "time that some task waited for a CPU"),
    SHARE(RECLAIM, "memory_pressure", "time that some task waited for memory"),
    SHARE(CPUS, "steal", "CPU time stolen by the hypervisor"),
};
/* clang-format on */

#define SIGNALS COUNT_OF(table)

/* Where the dataset has what signals are made from. */
struct columns {
    size_t counters[SIGNALS], divisors[SIGNALS];
    size_t writes, flushes, write_bytes, own_syncs, own_write_bytes, own_read_bytes;
};

struct signals {
    const struct dataset *gathered;
    struct dataset derived;
    struct columns columns;
    const struct pairs *pairs;
    struct evidence *evidence; /* of each of those, once it has been asked for */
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
        .own_read_bytes =
            dataset_column(dataset, (struct metric){.source = SOURCE_TRIAL_BYTES,
                                                    .item = operations[DIR_READ].name}),
    };

    for (size_t i = 0; i < SIGNALS; i++) {
        struct metric divisor = {.source = table[i].divisor == BY_TIME ? SOURCE_TRIAL_TIME
                                                                       : SOURCE_TRIAL_OPS};

        columns.counters[i] = table[i].counter
                                  ? dataset_column(dataset, COUNTER_METRIC(table[i].counter))
                                  : columns.own_syncs;
        columns.divisors[i] =
            dataset_column(dataset, table[i].per ? COUNTER_METRIC(table[i].per) : divisor);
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

    if (table[signal].divisor == BY_NOTHING)
        return counter;
    /* Counters are read a little outside the measured time. Only steal is a sum over CPUs. */
    if (table[signal].metric.quantity == QUANTITY_SHARE && counter > divisor &&
        !text_equal(table[signal].counter, "steal_ns"))
        return 1;
    return divisor >= (table[signal].per ? FEWEST_REQUESTS : 1) ? counter / divisor : (double)NAN;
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
        derived.metrics[i] = derived.metrics[SIGNALS + i] = table[i].metric;
    FOR_EACH (batch, derived) {
        const double *from = batch->values;
        double *to = batch->values = arena_calloc(arena, batch->count * 2 * SIGNALS, sizeof *to);

        for (size_t t = 0; t < batch->count;
             t++, from += gathered->metric_count, to += 2 * SIGNALS) {
            for (size_t i = 0; i < SIGNALS; i++) {
                to[SIGNALS + i] = derive(&columns, from, i);
                to[i] = to[SIGNALS + i] + table[i].floor;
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

    while (strcmp(table[signal].metric.name, name) != 0)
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

static bool is_ever_above_zero(const struct dataset *dataset, const struct pair *pair,
                               size_t column)
{
    return samples_typical(dataset, pair->baseline.batches, column) > 0 ||
           samples_typical(dataset, pair->other.batches, column) > 0;
}

/* A buffered writer may have to read, and there is no telling what a program does. */
static bool is_irrelevant(const struct signals *signals, const struct pair *pair, enum topic topic)
{
    bool reads = is_ever_above_zero(signals->gathered, pair, signals->columns.own_read_bytes),
         writes = is_ever_above_zero(signals->gathered, pair, signals->columns.own_write_bytes);

    if (topic == TOPIC_BUFFERS) /* a deeper queue has more of them */
        return !text_equal(properties_get(pair->baseline.batches.list[0]->job->options, "iodepth"),
                           properties_get(pair->other.batches.list[0]->job->options, "iodepth"));
    if (topic == TOPIC_WRITES)
        return reads && !writes;
    return topic == TOPIC_READS && writes && !reads &&
           properties_get(pair->baseline.batches.list[0]->job->options, "direct") &&
           properties_get(pair->other.batches.list[0]->job->options, "direct");
}

static struct clue describe_clue(const struct dataset *derived, const struct pair *twin,
                                 const struct contrast *contrast)
{
    const struct signal *signal = &table[contrast->metric - derived->metrics];
    struct clue clue = {
        &signal->metric,
        signal->topic,
        typical(derived, twin->baseline.batches, signal->metric.name),
        typical(derived, twin->other.batches, signal->metric.name),
        fabs(log(contrast->ratio)),
        .tested = !isnan(contrast->p_value),
        .is_cost = signal->divisor == BY_TIME ||
                   (signal->divisor == BY_OPERATIONS && signal->topic != TOPIC_MAPPINGS),
        .follows_size = signal->divisor == BY_OPERATIONS || signal->topic == TOPIC_BUFFERS,
    };

    clue.is_zero_page = !strcmp(signal->metric.name, "buffer_distinct_pages") &&
                        is_zero_page(derived, clue.before < clue.after ? twin->baseline.batches
                                                                       : twin->other.batches);
    return clue;
}

static struct clues find_clues(const struct signals *signals, const struct pair *pair,
                               struct arena *arena)
{
    const struct dataset *derived = &signals->derived;
    struct arena scratch = {0};
    struct pair twin = *pair;
    struct comparison verdicts;
    struct clues clues = {0};

    twin.baseline.batches = in_derived(derived, signals->gathered, twin.baseline.batches, &scratch);
    twin.other.batches = in_derived(derived, signals->gathered, twin.other.batches, &scratch);
    verdicts = verdicts_make(derived, SIGNALS, &(struct pairs){&twin, 1, NULL}, MARGIN,
                             (struct drift){0, NULL}, &scratch);
    FOR_EACH (contrast, verdicts) {
        struct clue *clue;

        if (isnan(contrast->p_value) ? !(fabs(log(contrast->ratio)) > log(UNTESTED_RATIO))
                                     : !verdict_is_difference(contrast->verdict))
            continue;
        clue = ARENA_PUSH(arena, clues.list, clues.count);
        *clue = describe_clue(derived, &twin, contrast);
        clue->is_irrelevant = is_irrelevant(signals, pair, clue->topic);
    }
    SORT(clues, strongest_first);
    arena_free(&scratch);
    return clues;
}

static bool has_counters(struct batches side)
{
    FOR_EACH (batch, side)
        if ((*batch)->run->tool == TOOL_IOLAB)
            return true;
    return false;
}

struct signals *signals_derive(struct dataset *dataset, const struct pairs *pairs,
                               struct arena *arena)
{
    struct signals signals = {dataset, derive_all(dataset, arena), find_columns(dataset), pairs,
                              arena_calloc(arena, pairs->count, sizeof(struct evidence))};

    return arena_copy(arena, &signals, sizeof signals);
}

const struct evidence *signals_compare(struct signals *signals, const struct pair *pair,
                                       struct arena *arena)
{
    struct evidence *evidence = &signals->evidence[pair - signals->pairs->list];

    if (!evidence->pair)
        *evidence = (struct evidence){
            pair, has_counters(pair->baseline.batches) && has_counters(pair->other.batches),
            find_clues(signals, pair, arena), differences_besides(signals->gathered, pair, arena)};
    return evidence;
}
