#include "agent/monitor/counters.h"

#include "agent/os/os.h"
#include "common/units.h"
#include "proto/job.h"
#include "proto/wire.h"

static const struct {
    const char *name;
    bool is_level; /* and not a running total */
} counters[COUNTERS] = {
    [COUNTER_SYSTEM_FAULTS] = {"system_faults", false},
    [COUNTER_SYSTEM_MAJOR_FAULTS] = {"system_major_faults", false},
    [COUNTER_SYSTEM_SWITCHES] = {"system_switches", false},
    [COUNTER_SYSTEM_CPU_NS] = {"system_cpu_ns", false},
    [COUNTER_STEAL_NS] = {"steal_ns", false},
    [COUNTER_DIRTY_BYTES] = {"dirty_bytes", true},
    [COUNTER_WRITEBACK_BYTES] = {"writeback_bytes", true},
    [COUNTER_DIRTIED_BYTES] = {"dirtied_bytes", false},
    [COUNTER_WRITTEN_BACK_BYTES] = {"written_back_bytes", false},
    [COUNTER_DIRECT_RECLAIM_PAGES] = {"direct_reclaim_pages", false},
    [COUNTER_BACKGROUND_RECLAIM_PAGES] = {"background_reclaim_pages", false},
    [COUNTER_COMPACTION_STALLS] = {"compaction_stalls", false},
    [COUNTER_THP_FAULTS] = {"thp_faults", false},
    [COUNTER_THP_FALLBACKS] = {"thp_fallbacks", false},
    [COUNTER_CPU_PRESSURE_NS] = {"cpu_pressure_ns", false},
    [COUNTER_MEMORY_PRESSURE_NS] = {"memory_pressure_ns", false},
    [COUNTER_IO_PRESSURE_NS] = {"io_pressure_ns", false},
    [COUNTER_DEVICE_READS] = {"device_reads", false},
    [COUNTER_DEVICE_READ_MERGES] = {"device_read_merges", false},
    [COUNTER_DEVICE_READ_BYTES] = {"device_read_bytes", false},
    [COUNTER_DEVICE_WRITES] = {"device_writes", false},
    [COUNTER_DEVICE_WRITE_MERGES] = {"device_write_merges", false},
    [COUNTER_DEVICE_WRITE_BYTES] = {"device_write_bytes", false},
    [COUNTER_DEVICE_FLUSHES] = {"device_flushes", false},
    [COUNTER_DEVICE_BUSY_NS] = {"device_busy_ns", false},
};

/* A total that went backwards has wrapped, and then its growth is not known. */
static bool is_whole(const struct series *series, enum counter counter)
{
    for (size_t edge = 0; edge < series->edges; edge++) {
        uint64_t value = series_reading(series, edge, counter);

        if (value == COUNTER_ABSENT || (edge && !counters[counter].is_level &&
                                        value < series_reading(series, edge - 1, counter)))
            return false;
    }
    return true;
}

void counters_report(const struct series *series, Iolab__Result *result, struct arena *arena)
{
    for (size_t edge = 0; edge + 1 < series->edges; edge++)
        *ARENA_PUSH(arena, result->counter_starts, result->n_counter_starts) =
            series_time(series, edge);
    if (series->edges > 1)
        WIRE_SET(result, counter_end, series_time(series, series->edges - 1));
    for (enum counter which = 0; which < COUNTERS && series->edges > 1; which++) {
        bool is_level = counters[which].is_level;
        Iolab__Counter *counter;

        if (!is_whole(series, which))
            continue;
        counter = WIRE_ADD(arena, result, counters, &iolab__counter__descriptor);
        counter->name = arena_strdup(arena, counters[which].name);
        for (size_t edge = 1; edge < series->edges; edge++) {
            uint64_t sample = series_reading(series, edge, which) -
                              (is_level ? 0 : series_reading(series, edge - 1, which));

            *ARENA_PUSH(arena, counter->samples, counter->n_samples) = sample;
            WIRE_SET(counter, value,
                     is_level ? MAX(counter->value, sample) : counter->value + sample);
        }
    }
}

/* How much a counter grew during a stall, taking each interval's growth as evenly spread. */
static double growth(const struct series *series, enum counter counter, const struct stall *stall)
{
    double sum = 0;

    for (size_t edge = 1; edge < series->edges; edge++) {
        uint64_t from = series_time(series, edge - 1), to = series_time(series, edge);
        uint64_t first = MAX(from, stall->start), last = MIN(to, stall->start + stall->duration);
        uint64_t before = series_reading(series, edge - 1, counter);
        uint64_t after = series_reading(series, edge, counter);

        if (first < last && before < after && after != COUNTER_ABSENT)
            sum += (double)(after - before) * (double)(last - first) / (double)(to - from);
    }
    return sum;
}

const char *counters_likely_cause(const struct series *series, const Iolab__Job *job,
                                  const struct stall *stall)
{
    double half = (double)stall->duration / 2;
    bool dirties_pages = job_does(job, DIR_WRITE) && job_has_files(job) && !job->direct;
    bool short_of_memory = growth(series, COUNTER_MEMORY_PRESSURE_NS, stall) >= half;
    double io_time = MAX(growth(series, COUNTER_IO_PRESSURE_NS, stall),
                         growth(series, COUNTER_DEVICE_BUSY_NS, stall));
    bool io_is_timed =
        is_whole(series, COUNTER_IO_PRESSURE_NS) || is_whole(series, COUNTER_DEVICE_BUSY_NS);
    /* Pages count as written back only when a whole batch ends, which may be after the stall. */
    double flushed = growth(series, COUNTER_WRITEBACK_BYTES, stall) +
                     growth(series, COUNTER_WRITTEN_BACK_BYTES, stall);

    if (short_of_memory && growth(series, COUNTER_COMPACTION_STALLS, stall) > 0)
        return "compaction";
    if (short_of_memory && growth(series, COUNTER_DIRECT_RECLAIM_PAGES, stall) > 0)
        return "reclaim";
    if ((io_time >= half / 2 || !io_is_timed) && dirties_pages && flushed >= MIB)
        return "writeback";
    if (io_time >= half && job_has_files(job))
        return "device";
    if (growth(series, COUNTER_CPU_PRESSURE_NS, stall) + growth(series, COUNTER_STEAL_NS, stall) >=
        half)
        return "cpu";
    return "unknown";
}
