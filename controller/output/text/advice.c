#include "controller/output/text/advice.h"

#include "common/units.h"

#define MOST_ROUNDS_ADVISED 100
#define MOST_RUNS_ADVISED 20

static const char *database;

void advice_use_database(const char *path)
{
    database = path;
}

const char *advice_command(const char *command, const struct run *run, const char *flags,
                           struct arena *arena)
{
    struct text line = {0};

    text_printf(&line, "iolab %s %s%s%s", command, decimal(run->id).text, *flags ? " " : "", flags);
    if (database) {
        text_printf(&line, " --db ");
        text_shell_word(&line, database);
    }
    return text_finish(&line, arena);
}

/* The run that both sides are in, or NULL. */
static const struct run *only_run(const struct pair *pair)
{
    const struct batches sides[] = {pair->baseline.batches, pair->other.batches};
    const struct run *run = sides[0].list[0]->run;

    for (size_t s = 0; s < COUNT_OF(sides); s++)
        FOR_EACH (batch, sides[s])
            if ((*batch)->run != run)
                return NULL;
    return run;
}

static const char *advise_on_trials(const struct contrast *contrast, struct arena *arena)
{
    const struct run *run = only_run(contrast->pair);
    const char *resume =
        run && run->tool == TOOL_IOLAB
            ? arena_printf(arena, "`%s`", advice_command("resume", run, "--more auto", arena))
            : NULL;
    size_t more = contrast->more_needed;

    if (contrast->basis == BASIS_ONE_TRIAL)
        return arena_printf(arena, "one trial shows nothing of the noise; %s%s",
                            resume ? "add rounds with " : "measure each level several times",
                            resume ? resume : "");
    if (more && more <= MOST_ROUNDS_ADVISED)
        return arena_printf(arena, "about %zu more round%s would decide it%s%s", more, plural(more),
                            resume ? "; try " : "", resume ? resume : "");
    if (contrast->basis == BASIS_DRIFT || contrast->basis == BASIS_HISTORY)
        return "drift between runs is too wide for more rounds to help; run each a few more times";
    return "the trials vary too much for the margin; lengthen them, or raise --margin";
}

const char *advice_for_contrast(const struct contrast *contrast, struct arena *arena)
{
    size_t more = contrast->more_needed;

    if (contrast->basis == BASIS_ONE_RUN)
        return "one run a side cannot tell a change from drift between runs; run each a few more "
               "times, or give --drift";
    if (contrast->sample == SAMPLE_TRIAL)
        return advise_on_trials(contrast, arena);
    if (contrast->sample == SAMPLE_MACHINE)
        return "the machines of a level differ too much among themselves; compare them with --by "
               "machine";
    if (contrast->pair->baseline.batches.list[0]->run->pool)
        return "the runs vary too much for one to be judged by this margin; raise --margin, or "
               "repeat the run and compare --by a label";
    if (more && more <= MOST_RUNS_ADVISED)
        return arena_printf(arena, "about %zu more run%s a side would decide it", more,
                            plural(more));
    return "the runs vary too much for the margin; raise --margin, or use a quieter machine";
}

const struct contrast *advice_nearest(const struct comparison *comparison)
{
    const struct contrast *nearest = NULL;

    FOR_EACH (contrast, *comparison)
        if (contrast->verdict == VERDICT_INCONCLUSIVE &&
            (!nearest || contrast->more_needed - 1 < nearest->more_needed - 1)) /* 0 is the most */
            nearest = contrast;
    return nearest;
}

const char *advice_for_sweep(const struct comparison *comparison, struct arena *arena)
{
    FOR_EACH (contrast, *comparison) {
        const struct pair *pair = contrast->pair;
        const struct run *run = only_run(pair);

        if (run && pair->held.count && factor_is_swept(pair->factor, pair->other.batches.list[0]))
            return arena_printf(arena,
                                "Each row has only its own trials. `%s` judges each "
                                "factor by all of them.",
                                advice_command("effects", run, "", arena));
    }
    return NULL;
}
