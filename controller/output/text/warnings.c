#include "controller/output/text/warnings.h"

#include <string.h>

#include "common/units.h"
#include "controller/output/text/console.h"
#include "controller/output/text/sentences.h"

#define MOST_OF_A_KIND 6
#define MOST_STORED 24
#define MOST_DIFFERENCES 5

static const char *const doubts[WARNING_KINDS] = {
    [WARNING_NO_DEVICE] =
        "the device saw little or none of the direct I/O, so this does not measure a "
        "disk; look for a filesystem in memory, holes, unwritten files or compression",
    [WARNING_CPU_BOUND] = "the job's thread saturated a CPU, so it measures the CPU as much as the "
                          "device; raise numjobs",
    [WARNING_CPU_SHORTAGE] =
        "the CPUs were saturated, and tasks waited for one; stop other work, or "
        "lower numjobs",
    [WARNING_STEAL] =
        "the hypervisor took a tenth of a CPU or more (steal time); use a quieter host",
    [WARNING_BEHIND] = "the job fell behind its rate, so its latency is mostly backlog; see "
                       "service_p50_ns, or lower the rate",
    [WARNING_CACHED_READS] =
        "most reads came from the page cache; use direct=1 to measure the disk, "
        "or invalidate=0 if the cache is meant",
    [WARNING_CACHED_WRITES] =
        "most writes stayed in the page cache, and did not reach the device in "
        "the measured time; use direct=1 to measure the disk, or invalidate=0 "
        "if the cache is meant",
};

static const char *spell_pooling(const struct warning *one, struct arena *arena)
{
    const struct difference *fact = one->differences.list;
    const char *values = spell_values(fact, fact->before, arena);

    if (fact->after.count || fact->separator)
        values = arena_printf(arena, "%s or %s", values, spell_values(fact, fact->after, arena));
    return arena_printf(
        arena,
        "%s %s pools trials under different %s (%s); choose one with --where %s=, or "
        "compare --by %s",
        one->pair->factor.name, one->side->level,
        strcmp(fact->name, "kernel") ? arena_printf(arena, "values of %s", fact->name) : "kernels",
        values, fact->name, fact->name);
}

static const char *spell(const struct warning *one, struct arena *arena)
{
    const char *differences = spell_differences(one->differences, MOST_DIFFERENCES, arena);
    const char *machines = spell_mention(one->machines, arena);

    switch (one->kind) {
    case WARNING_ALSO_DIFFER:
        return arena_printf(arena, "%s %s and %s also differ in %s", one->pair->factor.name,
                            one->pair->baseline.level, one->pair->other.level, differences);
    case WARNING_POOLED:
        return spell_pooling(one, arena);
    case WARNING_SHARED_HOST:
        return arena_printf(arena, "%s share a host, so they are not independent machines",
                            machines);
    case WARNING_IDLE_DRIFT:
        return "--drift has no effect here: it is for a level that is a single run, of several "
               "trials, set against other runs";
    case WARNING_STORED:
        return *machines ? arena_printf(arena, "%s: %s", machines, one->text) : one->text;
    case WARNING_CHANGED:
        return arena_printf(arena, "%s changed during run %s: %s", machines,
                            decimal(one->run_id).text, differences);
    default:
        return arena_printf(arena, "in %zu of %zu trial%s of %s%s on %s%s, %s", one->doubted,
                            one->trials, plural(one->trials), one->jobs.first,
                            one->jobs.count > 1 ? " and other jobs" : "", one->machines.first,
                            one->machines.count > 1 ? " and other machines" : "",
                            doubts[one->kind]);
    }
}

struct words warnings_spell(struct warnings warnings, struct arena *arena)
{
    struct words said = {0};

    for (enum warning_kind kind = 0; kind < WARNING_KINDS; kind++) {
        size_t most = kind == WARNING_STORED ? MOST_STORED : MOST_OF_A_KIND;
        const char *rest =
            kind == WARNING_STORED ? "the view `warnings` has more" : "there are more like that";
        struct map seen = {0};

        FOR_EACH (one, warnings) {
            const char *sentence =
                one->kind == kind && seen.count <= most ? spell(one, arena) : NULL;

            if (sentence && map_add(&seen, TUPLE(sentence), arena))
                *ARENA_PUSH(arena, said.list, said.count) = seen.count <= most ? sentence : rest;
        }
    }
    return said;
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
