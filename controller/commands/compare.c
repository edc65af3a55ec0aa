#include "controller/commands/command.h"

#include <string.h>

#include "controller/answers/judgement.h"
#include "controller/answers/provenance.h"
#include "controller/answers/warnings.h"
#include "controller/output/comparison.h"
#include "controller/output/console.h"
#include "proto/units.h"

/* The trials of a gap, and of its like in the job's other variants. */
static size_t count_alike(const struct dataset *dataset, const struct gap *like)
{
    size_t count = 0;

    for (const struct gap *gap = dataset->gaps; gap < dataset->gaps + dataset->gap_count; gap++)
        if (gap->batch.run_id == like->batch.run_id && !strcmp(gap->status, like->status) &&
            !strcmp(gap->batch.machine, like->batch.machine) &&
            !strcmp(row_text(gap->batch.job, "job"), row_text(like->batch.job, "job")))
            count += gap->batch.count;
    return count;
}

/* What is missing, or NULL. A case that is unsupported at every level is not. */
static const char *find_missing(const struct judgement *judgement, struct arena *arena)
{
    const struct dataset *dataset = &judgement->question.dataset;
    const struct batch *unmatched = judgement->question.pairs.unmatched;

    for (const struct gap *gap = dataset->gaps; gap < dataset->gaps + dataset->gap_count; gap++) {
        if (strcmp(gap->status, "unsupported") != 0) {
            size_t count = count_alike(dataset, gap);

            return arena_printf(arena, "run %lld has %zu %s trial%s of %s on %s",
                                (long long)gap->batch.run_id, count, gap->status, plural(count),
                                row_text(gap->batch.job, "job"), gap->batch.machine);
        }
    }
    if (unmatched)
        return arena_printf(arena, "%s on %s in run %lld has no counterpart at some level",
                            row_text(unmatched->job, "job"), unmatched->machine,
                            (long long)unmatched->run_id);
    if (judgement->verdicts.one_sided)
        return "some results have the metric on one side only";
    return judgement->verdicts.count ? NULL : "there is nothing to compare";
}

static int gate(const struct verdicts *verdicts, const char *missing)
{
    size_t worse = 0, open = 0;

    for (size_t i = 0; i < verdicts->count; i++) {
        worse += verdicts->list[i].verdict == VERDICT_WORSE;
        open += !verdict_clears(&verdicts->list[i], verdicts->margin);
    }
    if (worse)
        console_say("Gate failed: worse in %zu of %zu comparisons.", worse, verdicts->count);
    else if (missing)
        console_say("Gate incomplete: data is missing: %s.", missing);
    else if (open)
        console_say("Gate undecided: a regression past %g%% is not ruled out in %zu of %zu "
                    "comparisons.",
                    verdicts->margin * 100, open, verdicts->count);
    else
        console_say("Gate passed: no regression past %g%%.", verdicts->margin * 100);
    return worse ? EXIT_REGRESSION : missing ? EXIT_INCOMPLETE : open ? EXIT_UNDECIDED : EXIT_DONE;
}

static int print_judgement(struct invocation *call, const struct judgement *judgement)
{
    const char *missing = find_missing(judgement, &call->arena);

    comparison_print(call->format, judgement->rows, judgement->verdicts.margin);
    if (judgement->question.pairs.count && !judgement->verdicts.count)
        console_say("Nothing to compare: %s.", judgement->verdicts.one_sided
                                                   ? "only one side has that metric"
                                                   : "these trials do not have that metric");
    warnings_print(judgement->warnings, call->format);
    if (invocation_value(call, "gate") || invocation_value(call, "bisect"))
        return gate(&judgement->verdicts, missing);
    if (missing && judgement->verdicts.count)
        console_say("note: data is missing: %s; `iolab show` has more", missing);
    return EXIT_DONE;
}

static int compare_runs(struct invocation *call, struct store *store, const struct selection *runs,
                        struct error *err)
{
    struct judgement judgement = {0};
    int code = -1;

    if (!question_read_metrics(&judgement.question, call, err) &&
        !judgement_make(&judgement, call, store, runs, err) &&
        !provenance_begin(call, store, runs->ids, err))
        code = print_judgement(call, &judgement);
    if (code >= 0 && provenance_end(call, store, runs->ids, err))
        code = -1;
    judgement_free(&judgement);
    return code;
}

static int compare(struct invocation *call, struct error *err)
{
    if (invocation_value(call, "gate") && invocation_value(call, "bisect"))
        return fail(err, "--gate and --bisect have different exit codes; keep one");
    return invocation_with_runs(call, compare_runs, err);
}

const struct command compare_command = {
    .name = "compare",
    .switches = "gate bisect",
    .settings = "format db by baseline margin drift",
    .lists = "where metric",
    .most_operands = SIZE_MAX,
    .run = compare,
};
