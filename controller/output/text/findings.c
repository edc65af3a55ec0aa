#include "controller/output/text/findings.h"

#include <math.h>
#include <string.h>

#include "common/map.h"
#include "common/units.h"
#include "proto/findings.h"

#define MOST_TOLD 6
#define LONGER 1.2 /* a latency that is worth calling longer */

static void say(struct words *said, const char *sentence, struct arena *arena)
{
    if (said->count < MOST_TOLD)
        *ARENA_PUSH(arena, said->list, said->count) = sentence;
    else if (said->count == MOST_TOLD)
        *ARENA_PUSH(arena, said->list, said->count) =
            "There are more such findings; `iolab show --where` picks some.";
}

/* "log (bs=4k) on vm", without the level of one option. */
static const char *spell_which(const struct figures *one, const char *but, struct arena *arena)
{
    const struct batch *batch = one->batches.list[0];
    struct text levels = {0};

    FOR_EACH (level, batch->job->levels)
        if (!but || !text_ends_with(level->name, but))
            text_join(&levels, " ", arena_printf(arena, "%s=%s", level->name, level->value));
    if (levels.length)
        return arena_printf(arena, "%s (%s) on %s", batch->job->name, text_finish(&levels, arena),
                            batch->machine);
    return arena_printf(arena, "%s on %s", batch->job->name, batch->machine);
}

static const char *spell_rates(double iops, double bytes_per_s, struct arena *arena)
{
    if (!(bytes_per_s > 0))
        return arena_printf(arena, "%s IOPS", format_count(iops).text);
    return arena_printf(arena, "%s IOPS (%s/s)", format_count(iops).text,
                        format_bytes(bytes_per_s).text);
}

static const char *spell_knee(const struct knee *knee, struct arena *arena)
{
    const struct load_point *at = &knee->points.list[knee->at],
                            *last = &knee->points.list[knee->points.count - 1];
    bool is_depth = !strcmp(knee->option, "iodepth");
    const char *more = is_depth ? "deeper" : "more",
               *which = spell_which(at->figures, knee->option, arena), *rest;
    const char *name = at->figures->batches.list[0]->operation->name;

    if (!knee->is_clear)
        return arena_printf(
            arena, "The %ss of %s vary too much to show a knee in %s; lengthen the trials.", name,
            which, knee->option);
    if (at == last)
        rest = "that is still rising, so the knee lies beyond this sweep";
    else if (last->figures->lat_p99_ns > LONGER * at->figures->lat_p99_ns)
        rest = arena_printf(arena, "%s only adds latency (p99 %s at %s)", more,
                            format_duration(last->figures->lat_p99_ns).text, last->level);
    else
        rest = arena_printf(arena, "%s adds nothing", more);
    return arena_printf(arena, "The %ss of %s reach %s at %s%s%s, p99 %s; %s.", name, which,
                        spell_rates(at->figures->iops, at->figures->bytes_per_s, arena),
                        is_depth ? "depth" : knee->option, is_depth ? " " : "=", at->level,
                        format_duration(at->figures->lat_p99_ns).text, rest);
}

static struct words findings_of_knees(struct knees knees, struct arena *arena)
{
    struct words said = {0};

    FOR_EACH (knee, knees)
        say(&said, spell_knee(knee, arena), arena);
    return said;
}

static double found(const struct figures *one, const char *name)
{
    FOR_EACH (capture, one->captures)
        if (!strcmp(capture->metric->name, name))
            return capture->value;
    return NAN;
}

static const char *spell_steadiness(const struct figures *one, struct arena *arena)
{
    const char *which = spell_which(one, NULL, arena),
               *wanted = properties_get(one->batches.list[0]->job->options, "steadystate");
    double times = round(found(one, FOUND_STEADY) * (double)one->trials);

    if (times == 0)
        return arena_printf(arena, "%s never reached a steady state (%s) in %s%s.", which, wanted,
                            format_duration(one->phases[PHASE_RUN]).text,
                            properties_get(one->batches.list[0]->job->options, "time_based")
                                ? ""
                                : "; with time_based, it would go on after its size");
    return arena_printf(
        arena, "%s was steady after %s%s, at %s; its other figures take in the time before that.",
        which, format_duration(found(one, FOUND_STEADY_AFTER)).text,
        times < (double)one->trials
            ? arena_printf(arena, " in %.0f of %zu trials, and never in the rest", times,
                           one->trials)
            : "",
        spell_rates(found(one, FOUND_STEADY_IOPS), found(one, FOUND_STEADY_RATE), arena));
}

static const char *spell_depth(const struct figures *one, struct arena *arena)
{
    struct properties options = one->batches.list[0]->job->options;
    const char *part = properties_get(options, "latency_percentile"),
               *most = properties_get(options, "iodepth");
    const char *target =
        arena_printf(arena, "%s%% of its operations within %s", part ? part : "100",
                     properties_get(options, "latency_target"));
    const char *depth = arena_printf(arena, "%.0f", found(one, FOUND_DEPTH));

    if (found(one, FOUND_DEPTH) < 0.5)
        return arena_printf(arena, "%s does not keep %s, even at depth 1.",
                            spell_which(one, NULL, arena), target);
    return arena_printf(arena, "%s keeps %s up to depth %s%s.", spell_which(one, NULL, arena),
                        target, depth,
                        !most ? ", which is all that its ioengine and iodepth allow"
                        : !strcmp(depth, most) ? ", which is all of iodepth"
                                               : "");
}

struct words findings_spell(const struct summary *summary, struct arena *arena)
{
    struct words said = findings_of_knees(summary->knees, arena);
    struct map told = {0};

    FOR_EACH (one, summary->results) {
        bool is_steady = !isnan(found(one, FOUND_STEADY)),
             has_depth = !isnan(found(one, FOUND_DEPTH));

        if (!(is_steady || has_depth) || batch_is_program(one->batches.list[0]) ||
            !map_add(&told, TUPLE(spell_which(one, NULL, arena)), arena))
            continue;
        if (is_steady)
            say(&said, spell_steadiness(one, arena), arena);
        if (has_depth)
            say(&said, spell_depth(one, arena), arena);
    }
    return said;
}
