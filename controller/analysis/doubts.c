#include "controller/analysis/doubts.h"

#include "controller/analysis/mentions.h"

/* The kernel counts time in ticks, so a shorter trial cannot be judged by it. */
#define LEAST_TIME 1e8

struct columns {
    size_t ops, bytes, duration, cpu_per_op, latency, service;
    size_t device_read, device_written, cpu_pressure, steal;
};

/* One job of one trial. A figure that it lacks is NAN, which raises no doubt. */
struct readings {
    bool is_direct, is_in_memory, starts_cold, rewrites, polls;
    double threads;
    double bytes[OPERATIONS], all_bytes, ops, duration, cpu_per_op;
    double device_read, device_written, cpu_pressure, steal;
    bool is_behind;
};

static bool misses_device(const struct readings *seen)
{
    return seen->is_direct &&
           (seen->is_in_memory || seen->device_read + seen->device_written < seen->all_bytes / 2);
}

static bool is_cpu_bound(const struct readings *seen)
{
    return seen->is_direct && !seen->polls && seen->duration >= LEAST_TIME &&
           seen->cpu_per_op * seen->ops / seen->threads > 0.95 * seen->duration;
}

static bool lacks_cpus(const struct readings *seen)
{
    return seen->duration >= LEAST_TIME && seen->cpu_pressure > 0.3 * seen->duration;
}

static bool has_time_stolen(const struct readings *seen)
{
    return seen->duration >= 2 * LEAST_TIME && seen->steal > 0.1 * seen->duration;
}

static bool is_behind(const struct readings *seen)
{
    return seen->is_behind;
}

static bool reads_cache(const struct readings *seen)
{
    return seen->starts_cold && seen->device_read < seen->bytes[DIR_READ] / 2;
}

static bool writes_cache(const struct readings *seen)
{
    return seen->starts_cold && seen->rewrites && seen->device_written < seen->bytes[DIR_WRITE] / 2;
}

static const struct {
    enum warning_kind kind;
    bool (*is_raised)(const struct readings *seen);
} doubts[] = {
    {WARNING_NO_DEVICE, misses_device},    {WARNING_CPU_BOUND, is_cpu_bound},
    {WARNING_CPU_SHORTAGE, lacks_cpus},    {WARNING_STEAL, has_time_stolen},
    {WARNING_BEHIND, is_behind},           {WARNING_CACHED_READS, reads_cache},
    {WARNING_CACHED_WRITES, writes_cache},
};

static struct columns find_columns(struct dataset *dataset)
{
    return (struct columns){
        .ops = dataset_column(dataset, metrics[METRIC_OPS]),
        .bytes = dataset_column(dataset, metrics[METRIC_BYTES]),
        .duration = dataset_column(dataset, metrics[METRIC_DURATION]),
        .cpu_per_op = dataset_column(dataset, metrics[METRIC_CPU_PER_OP]),
        .latency = dataset_column(dataset, metrics[METRIC_LAT_P50]),
        .service = dataset_column(dataset, metrics[METRIC_SERVICE_P50]),
        .device_read = dataset_column(dataset, COUNTER_METRIC("device_read_bytes")),
        .device_written = dataset_column(dataset, COUNTER_METRIC("device_write_bytes")),
        .cpu_pressure = dataset_column(dataset, COUNTER_METRIC("cpu_pressure_ns")),
        .steal = dataset_column(dataset, COUNTER_METRIC("steal_ns")),
    };
}

void doubts_request(struct dataset *dataset)
{
    find_columns(dataset);
}

static bool sets(const struct batch *batch, const char *option)
{
    return properties_get(batch->job->options, option) != NULL;
}

static struct readings readings_of_options(const struct batch *batch)
{
    struct properties options = batch->job->options;
    const char *engine = properties_get(options, "ioengine"),
               *threads = properties_get(options, "numjobs");
    const char *filesystem = facts_get(batch->facts, "filesystem");
    bool maps = text_equal(engine, "mmap"), has_files = !text_equal(engine, "null");

    return (struct readings){
        .is_direct = sets(batch, "direct") && has_files && !maps,
        .is_in_memory = text_equal(filesystem, "tmpfs") || text_equal(filesystem, "ramfs"),
        .starts_cold = has_files && !sets(batch, "direct") && !sets(batch, "invalidate") &&
                       !sets(batch, "map_backing") && !sets(batch, "map_flags"),
        .rewrites =
            !maps && (sets(batch, "time_based") || sets(batch, "loops") || sets(batch, "io_size")),
        .polls = sets(batch, "sqthread_poll") ||
                 text_equal(properties_get(options, "iodepth_batch_complete_min"), "0"),
        .threads = threads ? strtod(threads, NULL) : 1,
    };
}

/* Nobody need be told to try what the plan already sweeps. */
static struct leeway leeway_of(const struct batch *batch, const struct readings *seen)
{
    const char *cpus = facts_get(batch->facts, "cpus");
    bool sweeps_threads = properties_get(batch->job->levels, "numjobs");

    return (struct leeway){
        .has_threads = seen->threads > 1 && !sweeps_threads,
        .has_spare_cpus = cpus && seen->threads < strtod(cpus, NULL) && !sweeps_threads,
        .could_be_direct = !text_equal(properties_get(batch->job->options, "ioengine"), "mmap") &&
                           !seen->is_in_memory && !properties_get(batch->job->levels, "direct"),
        .is_in_memory = seen->is_in_memory,
    };
}

static struct leeway shared_leeway(struct leeway a, struct leeway b)
{
    return (struct leeway){a.has_threads && b.has_threads, a.has_spare_cpus && b.has_spare_cpus,
                           a.could_be_direct && b.could_be_direct,
                           a.is_in_memory && b.is_in_memory};
}

static void add_operation(struct readings *seen, const struct operation *operation,
                          const double *trial, const struct columns *columns)
{
    seen->bytes[operation - operations] = trial[columns->bytes];
    seen->all_bytes += trial[columns->bytes];
    seen->ops += operation->is_main ? trial[columns->ops] : 0;
    seen->duration = trial[columns->duration];
    seen->cpu_per_op = trial[columns->cpu_per_op];
    seen->is_behind |= trial[columns->latency] > 10 * trial[columns->service] &&
                       trial[columns->latency] > seen->duration / 20;
    seen->device_read = trial[columns->device_read];
    seen->device_written = trial[columns->device_written];
    seen->cpu_pressure = trial[columns->cpu_pressure];
    seen->steal = trial[columns->steal];
}

/* One job on one machine. */
struct record {
    const struct batch *first;
    struct ids trials, doubted[COUNT_OF(doubts)];
    struct leeway leeway[COUNT_OF(doubts)];
};

static void raise_doubt(struct record *record, size_t doubt, int64_t trial, struct leeway leeway,
                        struct arena *arena)
{
    struct ids *doubted = &record->doubted[doubt];

    record->leeway[doubt] = doubted->count ? shared_leeway(record->leeway[doubt], leeway) : leeway;
    *ARENA_PUSH(arena, doubted->list, doubted->count) = trial;
}

/* The batches from `first` to `end` are the operations of one job, so they have the same trials. */
static void weigh(struct record *record, const struct dataset *dataset,
                  const struct columns *columns, const struct batch *first, const struct batch *end,
                  struct arena *arena)
{
    const struct readings of_options = readings_of_options(first);
    const struct leeway leeway = leeway_of(first, &of_options);

    record->first = first;
    for (size_t t = 0; t < first->count; t++) {
        struct readings seen = of_options;

        for (const struct batch *batch = first; batch < end; batch++)
            if (t < batch->count)
                add_operation(&seen, batch->operation, batch->values + t * dataset->metric_count,
                              columns);
        *ARENA_PUSH(arena, record->trials.list, record->trials.count) = first->trials[t].id;
        for (size_t d = 0; d < COUNT_OF(doubts); d++)
            if (doubts[d].is_raised(&seen))
                raise_doubt(record, d, first->trials[t].id, leeway, arena);
    }
}

static void append(struct ids *all, struct ids more, struct arena *arena)
{
    FOR_EACH (id, more)
        *ARENA_PUSH(arena, all->list, all->count) = *id;
}

static struct warning sum_up(struct map records, size_t doubt, struct arena *arena)
{
    struct mentions machines = {0}, jobs = {0};
    struct ids trials = {0}, doubted = {0};
    struct leeway leeway = {true, true, true, true};

    for (size_t i = 0; i < records.count; i++) {
        const struct record *record = records.items[i];

        if (record->doubted[doubt].count * 8 < record->trials.count)
            continue;
        mentions_add(&machines, record->first->machine, arena);
        mentions_add(&jobs, record->first->job->name, arena);
        leeway = shared_leeway(leeway, record->leeway[doubt]);
        append(&trials, record->trials, arena);
        append(&doubted, record->doubted[doubt], arena);
    }
    return (struct warning){doubts[doubt].kind,
                            machines.so_far,
                            jobs.so_far,
                            .doubted = ids_sort(doubted).count,
                            .trials = ids_sort(trials).count,
                            .leeway = leeway};
}

void doubts_of_totals(struct warnings *warnings, const struct dataset *totals, struct arena *arena)
{
    struct mentions fleets = {0};

    FOR_EACH (batch, *totals)
        mentions_add(&fleets, batch->machine, arena);
    if (fleets.so_far.count > 1)
        *ARENA_PUSH(arena, warnings->list, warnings->count) =
            (struct warning){WARNING_FLEETS, .machines = fleets.so_far};
    if (totals->short_rounds)
        *ARENA_PUSH(arena, warnings->list, warnings->count) =
            (struct warning){WARNING_SHORT_ROUNDS, .trials = totals->short_rounds};
}

void doubts_find(struct warnings *warnings, struct dataset *dataset, struct arena *arena)
{
    const struct batch *last = dataset->list + dataset->count, *end;
    struct columns columns = find_columns(dataset);
    struct arena scratch = {0};
    struct map records = {0};

    for (const struct batch *first = dataset->list; first < last; first = end) {
        for (end = first + 1; end < last && batches_share_trials(first, end);)
            end++;
        if (first->run->tool == TOOL_IOLAB)
            weigh(MAP_ITEM(&records, struct record, TUPLE(first->machine, first->job->name),
                           &scratch),
                  dataset, &columns, first, end, &scratch);
    }
    for (size_t d = 0; d < COUNT_OF(doubts); d++) {
        struct warning warning = sum_up(records, d, &scratch);

        if (warning.doubted)
            *ARENA_PUSH(arena, warnings->list, warnings->count) = warning;
    }
    arena_free(&scratch);
}
