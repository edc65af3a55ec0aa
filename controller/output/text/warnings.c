#include "controller/output/text/warnings.h"

#include <string.h>

#include "common/units.h"
#include "controller/output/text/console.h"
#include "controller/output/text/sentences.h"

#define MOST_OF_A_KIND 6
#define MOST_IN_FULL 200
#define MOST_STORED 24
#define MOST_DIFFERENCES 5

static const char *const doubts[WARNING_KINDS] = {
    [WARNING_NO_DEVICE] =
        "the device saw little or none of the direct I/O, so this does not measure a disk",
    [WARNING_CPU_BOUND] =
        "the job's thread saturated a CPU, so it measures the CPU as much as the device",
    [WARNING_CPU_SHORTAGE] = "the CPUs were saturated, and tasks waited for one",
    [WARNING_STEAL] = "the hypervisor took a tenth of a CPU or more (steal time)",
    [WARNING_BEHIND] = "the job fell behind its rate, so its latency is mostly backlog",
    [WARNING_CACHED_READS] = "most reads came from the page cache",
    [WARNING_CACHED_WRITES] =
        "most writes stayed in the page cache, and did not reach the device in the measured time",
};

static const char *advise_on_cache(struct leeway leeway)
{
    if (leeway.is_in_memory)
        return "; the filesystem is in memory, so use a directory on a disk to measure one";
    return leeway.could_be_direct
               ? "; use direct=1 to measure the disk, or invalidate=0 if the cache is meant"
               : "; use a size larger than memory to measure the disk, or invalidate=0 if the "
                 "cache is meant";
}

/* Only what can be done to every job that the doubt is about. */
static const char *advise(enum warning_kind kind, struct leeway leeway)
{
    switch (kind) {
    case WARNING_NO_DEVICE:
        return leeway.is_in_memory
                   ? advise_on_cache(leeway)
                   : "; look for holes, unwritten files, compression or a filesystem in memory";
    case WARNING_CPU_BOUND:
        return leeway.has_spare_cpus ? "; raise numjobs to use the other CPUs" : "";
    case WARNING_CPU_SHORTAGE:
        return leeway.has_threads ? "; stop other work, or lower numjobs"
                                  : "; stop any other work on the machine";
    case WARNING_STEAL:
        return "; use a quieter host";
    case WARNING_BEHIND:
        return "; see service_p50_ns, or lower the rate";
    case WARNING_CACHED_READS:
    case WARNING_CACHED_WRITES:
        return advise_on_cache(leeway);
    default:
        return "";
    }
}

static const char *spell_pooling(const struct warning *one, struct arena *arena)
{
    const struct difference *fact = one->differences.list;
    const char *values = spell_values(fact, fact->before, arena);

    if (fact->after.count || fact->separator)
        values = arena_printf(arena, "%s or %s", values, spell_values(fact, fact->after, arena));
    if (one->side->batches.list[0]->run->pool)
        return arena_printf(arena,
                            "the runs of --against differ among themselves in %s (%s); name only "
                            "those that are alike",
                            fact->name, values);
    return arena_printf(
        arena,
        "%s %s pools trials under different %s (%s); choose one with --where %s=, or "
        "compare --by %s",
        one->pair->factor.name, one->side->level,
        strcmp(fact->name, "kernel") ? arena_printf(arena, "values of %s", fact->name) : "kernels",
        values, fact->name, fact->name);
}

static const char *spell(const struct warning *one, size_t most_differences, struct arena *arena)
{
    const char *differences = spell_differences(one->differences, most_differences, arena);
    const char *machines = spell_mention(one->machines, arena);

    switch (one->kind) {
    case WARNING_ALSO_DIFFER:
        if (one->pair->baseline.batches.list[0]->run->pool)
            return arena_printf(arena, "the runs of --against and run %s also differ in %s",
                                one->pair->other.level, differences);
        return arena_printf(arena, "%s %s and %s also differ in %s", one->pair->factor.name,
                            one->pair->baseline.level, one->pair->other.level, differences);
    case WARNING_POOLED:
        return spell_pooling(one, arena);
    case WARNING_NOT_IN_TURNS:
        return arena_printf(arena,
                            "%s %s and %s were not run in turns, so the intervals are widened for "
                            "drift, which may still pass for an effect; add runs that alternate "
                            "between the two",
                            one->pair->factor.name, one->pair->baseline.level,
                            one->pair->other.level);
    case WARNING_EMULATED:
        return arena_printf(arena,
                            "%s ran under software emulation, so this shows a direction and not "
                            "a size",
                            machines);
    case WARNING_SHARED_HOST:
        return arena_printf(arena, "%s share a host, so they are not independent machines",
                            machines);
    case WARNING_IDLE_DRIFT:
        return "--drift has no effect here: it is for a level that is a single run, of several "
               "trials, set against other runs";
    case WARNING_FLEETS:
        return arena_printf(arena,
                            "%s are fleets of different machines, and only compare --by machine "
                            "sets one against another",
                            machines);
    case WARNING_SHORT_ROUNDS:
        return arena_printf(
            arena, "the totals leave out %zu round%s that only part of the fleet ran together",
            one->trials, plural(one->trials));
    case WARNING_STORED:
        return *machines ? arena_printf(arena, "%s: %s", machines, one->text) : one->text;
    case WARNING_CHANGED:
        return arena_printf(arena, "%s changed during run %s: %s", machines,
                            decimal(one->run_id).text, differences);
    default:
        return arena_printf(arena, "in %zu of %zu trial%s of %s%s on %s%s, %s%s", one->doubted,
                            one->trials, plural(one->trials), one->jobs.first,
                            one->jobs.count > 1 ? " and other jobs" : "", one->machines.first,
                            one->machines.count > 1 ? " and other machines" : "", doubts[one->kind],
                            advise(one->kind, one->leeway));
    }
}

static struct words spell_all(struct warnings warnings, bool in_full, struct arena *arena)
{
    struct words said = {0};

    for (enum warning_kind kind = 0; kind < WARNING_KINDS; kind++) {
        size_t most = in_full                  ? MOST_IN_FULL
                      : kind == WARNING_STORED ? MOST_STORED
                                               : MOST_OF_A_KIND;
        const char *rest =
            kind == WARNING_STORED ? "the view `warnings` has more" : "there are more like that";
        struct map seen = {0};

        FOR_EACH (one, warnings) {
            const char *sentence = one->kind == kind && seen.count <= most
                                       ? spell(one, in_full ? SIZE_MAX : MOST_DIFFERENCES, arena)
                                       : NULL;

            if (sentence && map_add(&seen, TUPLE(sentence), arena))
                *ARENA_PUSH(arena, said.list, said.count) = seen.count <= most ? sentence : rest;
        }
    }
    return said;
}

struct words warnings_spell(struct warnings warnings, struct arena *arena)
{
    return spell_all(warnings, false, arena);
}

struct words warnings_spell_in_full(struct warnings warnings, struct arena *arena)
{
    return spell_all(warnings, true, arena);
}

void warnings_print(const struct format *format, struct warnings warnings)
{
    struct arena arena = {0};
    struct words said = warnings_spell(warnings, &arena);

    FOR_EACH (sentence, said) {
        if (format->is_markdown)
            prose_paragraph(format, true, arena_printf(&arena, "Warning: %s.", *sentence));
        console_say("warning: %s", *sentence);
    }
    arena_free(&arena);
}
