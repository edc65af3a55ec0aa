#include "controller/output/text/headlines.h"

#include <math.h>
#include <string.h>

#include "common/units.h"
#include "controller/model/profile.h"

#define MOST_RESULTS_TOLD 3

static void say(struct words *said, struct text *sentence, struct arena *arena)
{
    text_printf(sentence, ".");
    *ARENA_PUSH(arena, said->list, said->count) = text_finish(sentence, arena);
}

static void say_which(const struct job *job, const char *machine, struct text *out)
{
    text_printf(out, *job->variant ? "%s (%s) on %s" : "%s%s on %s", job->name, job->variant,
                machine);
}

static void say_result(struct words *said, const struct figures *one, struct arena *arena)
{
    const struct batch *batch = one->batches.list[0];
    struct text out = {0};

    say_which(batch->job, batch->machine, &out);
    text_printf(&out, " %s %s/s, or %s IOPS", batch->operation->verb,
                format_bytes(one->bytes_per_s).text, format_count(one->iops).text);
    if (one->trials > 1)
        text_printf(&out, " (typical of %zu trials)", one->trials);
    if (!isnan(one->lat_p99_ns))
        text_printf(&out, ", with 99%% of operations done within %s",
                    format_duration(one->lat_p99_ns).text);
    say(said, &out, arena);
}

static void say_highest(struct words *said, const struct figures *one, const char *what,
                        const char *figure, struct arena *arena)
{
    const struct batch *batch = one->batches.list[0];
    struct text out = {0};

    text_printf(&out, "The %s was %s, for the %ss of ", what, figure, batch->operation->name);
    say_which(batch->job, batch->machine, &out);
    say(said, &out, arena);
}

static void say_extremes(struct words *said, struct figures_list all, struct arena *arena)
{
    const struct figures *fastest = all.list, *busiest = all.list, *latest = all.list;

    FOR_EACH (one, all) {
        fastest = one->bytes_per_s > fastest->bytes_per_s ? one : fastest;
        busiest = one->iops > busiest->iops ? one : busiest;
        latest = one->lat_p99_ns > latest->lat_p99_ns ? one : latest;
    }
    say_highest(said, fastest, "highest throughput",
                arena_printf(arena, "%s/s", format_bytes(fastest->bytes_per_s).text), arena);
    if (busiest != fastest)
        say_highest(said, busiest, "highest rate in IOPS", format_count(busiest->iops).text, arena);
    if (!isnan(latest->lat_p99_ns))
        say_highest(said, latest, "longest p99 latency", format_duration(latest->lat_p99_ns).text,
                    arena);
}

static void say_programs(struct words *said, struct figures_list results, struct arena *arena)
{
    size_t told = 0;

    FOR_EACH (one, results) {
        const struct batch *batch = one->batches.list[0];
        struct text out = {0};

        if (!batch_is_program(batch) || told++ >= MOST_RESULTS_TOLD)
            continue;
        say_which(batch->job, batch->machine, &out);
        text_printf(&out, " ran for %s", format_duration(one->duration_ns).text);
        FOR_EACH (capture, one->captures)
            if (!isnan(capture->value))
                text_printf(&out, ", with %s at %s", capture->metric->name,
                            spell_figure(capture->value, unit_of(capture->metric), arena));
        if (one->trials > 1)
            text_printf(&out, " (typical of %zu trials)", one->trials);
        say(said, &out, arena);
    }
}

void headlines_of_results(struct words *said, struct figures_list results, struct arena *arena)
{
    struct figures_list transfers = {0};

    FOR_EACH (one, results)
        if (!isnan(one->bytes_per_s))
            *ARENA_PUSH(arena, transfers.list, transfers.count) = *one;
    if (transfers.count > MOST_RESULTS_TOLD)
        say_extremes(said, transfers, arena);
    for (size_t i = 0; transfers.count <= MOST_RESULTS_TOLD && i < transfers.count; i++)
        say_result(said, &transfers.list[i], arena);
    say_programs(said, results, arena);
}

/* It says how much that rules out. */
static const char *spell_no_stalls(struct figures_list results, struct arena *arena)
{
    double longest = 0, watched = 0;

    FOR_EACH (one, results) {
        longest = fmax(longest, one->lat_max_ns);
        watched = fmax(watched, one->phases[PHASE_RUN]);
    }
    return arena_printf(arena, "Nothing stalled in %s: no operation took more than %s.",
                        format_duration(watched).text, format_duration(longest).text);
}

/* The last function of a stack that says more than that it sleeps, or NULL. */
static const char *place_of(const char *stack, struct arena *arena)
{
    char *frames = arena_strdup(arena, stack);
    const char *place = NULL;

    for (const char *frame; (frame = strsep(&frames, ";"));)
        if (*frame != '[' && !strstr(frame, "schedule"))
            place = frame;
    return place;
}

const char *headlines_spell_doing(const struct stall *stall, struct arena *arena)
{
    const char *place = stall->stack ? place_of(stall->stack, arena) : NULL;

    if (text_equal(stall->state, "runnable"))
        return "waiting for a CPU";
    if (!stall->state || !place || text_equal(stall->state, "stopped"))
        return stall->state;
    if (text_starts_with(stall->stack, HELPER_FRAME))
        return arena_printf(arena, "waiting for a helper in %s", place);
    return arena_printf(arena, "%s in %s", stall->state, place);
}

static void say_cause(const struct stall *stall, struct text *out, struct arena *arena)
{
    if (stall->state)
        text_printf(out, ", while it was %s", headlines_spell_doing(stall, arena));
    if (!stall->state || !words_contain("blocked stopped cpu", stall->cause))
        text_printf(out, "; its likely cause is %s", stall->cause);
}

const char *headlines_of_stalls(const struct summary *summary, bool with_cause, struct arena *arena)
{
    struct stalls stalls = summary->stalls;
    const struct stall *longest = stalls.list;
    struct text out = {0};

    if (!summary->could_stall)
        return "Stalls cannot be seen inside a program.";
    if (!stalls.count)
        return spell_no_stalls(summary->results, arena);
    FOR_EACH (stall, stalls)
        longest = stall->duration_ns > longest->duration_ns ? stall : longest;
    if (stalls.count > 1)
        text_printf(&out, "%zu stalls took %s in all. The longest held up ", stalls.count,
                    format_duration(stalls.total_ns).text);
    else
        text_printf(&out, "One stall held up ");
    say_which(&longest->job, longest->machine, &out);
    text_printf(&out, " for %s, from %s into its trial",
                format_duration((double)longest->duration_ns).text,
                format_duration((double)longest->start_ns).text);
    if (with_cause)
        say_cause(longest, &out, arena);
    if (longest->period_ns)
        text_printf(&out, ", and it recurs every %s",
                    format_duration((double)longest->period_ns).text);
    text_printf(&out, ".");
    return text_finish(&out, arena);
}

const char *headlines_of_gaps(const struct summary *summary, struct arena *arena)
{
    const char *separator = ":";
    struct text out = {0};

    if (summary->trials == summary->tally[TRIAL_OK])
        return NULL;
    text_printf(&out, "%zu of %zu trial%s gave no result",
                summary->trials - summary->tally[TRIAL_OK], summary->trials,
                plural(summary->trials));
    for (enum trial_status status = TRIAL_OK + 1; status < TRIAL_STATUSES; status++) {
        if (summary->tally[status]) {
            text_printf(&out, "%s %zu %s", separator, summary->tally[status],
                        trial_status_names[status]);
            separator = ",";
        }
    }
    text_printf(&out, ".");
    return text_finish(&out, arena);
}

const char *headlines_of_phases(const struct summary *summary, struct arena *arena)
{
    const struct figures *most = NULL;
    struct text out = {0};

    FOR_EACH (one, summary->results)
        if (one->notable != PHASES && one->notable != PHASE_SYNC && /* rates include that */
            (!most || one->phases[one->notable] > most->phases[most->notable]))
            most = one;
    if (!most)
        return NULL;
    text_printf(&out, "Those figures leave out the %s phase, which took %s for ",
                phase_name(most->notable), format_duration(most->phases[most->notable]).text);
    say_which(most->batches.list[0]->job, most->batches.list[0]->machine, &out);
    text_printf(&out, ", against %s of measured I/O.",
                format_duration(most->phases[PHASE_RUN]).text);
    return text_finish(&out, arena);
}
