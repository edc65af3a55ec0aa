#include "controller/output/sentences.h"

#include <string.h>

#include "controller/output/cells.h"
#include "proto/units.h"

#define MOST_TOLD_IN_FULL 4 /* in a longer table, only differences get a sentence each */

static bool has(const json_t *row, const char *key, const char *value)
{
    return !strcmp(row_text(row, key), value);
}

static const struct metric *metric_of(const json_t *row)
{
    struct error unused;

    return metric_find(row_text(row, "metric"), &unused);
}

static const char *value_of(const json_t *row, const char *key, struct arena *arena)
{
    return cell_number(row_number(row, key), cell_unit_of(metric_of(row)->quantity), arena);
}

/* With one machine a side, nothing is learnt of what the machines stand for. */
static bool names_machines(const json_t *row)
{
    return !has(row, "factor", "machine") &&
           !has(row, "machine", row_text(row, "baseline_machine")) &&
           (!strchr(row_text(row, "machine"), ',') ||
            !strchr(row_text(row, "baseline_machine"), ','));
}

const char *sentences_level(const json_t *row, bool of_baseline, struct arena *arena)
{
    const char *level = row_text(row, of_baseline ? "baseline" : "level");
    const char *factor = row_text(row, "factor");

    if (names_machines(row))
        return arena_printf(arena, "on %s (%s=%s)",
                            row_text(row, of_baseline ? "baseline_machine" : "machine"), factor,
                            level);
    if (!strcmp(factor, "machine") || !strcmp(factor, "target"))
        return arena_printf(arena, "on %s", level);
    if (!strcmp(factor, "run") || !strcmp(factor, "job") || !strcmp(factor, "plan"))
        return arena_printf(arena, "in %s %s", factor, level);
    return arena_printf(arena, "with %s=%s", factor, level);
}

const char *sentences_machines(const char *first, const char *second, size_t count,
                               struct arena *arena)
{
    if (count > 2)
        return arena_printf(arena, "%s and %zu others", first, count - 1);
    return count == 2 ? arena_printf(arena, "%s and %s", first, second) : first;
}

static const char *spell_ratio(double ratio, struct arena *arena)
{
    double percent = fabs(ratio - 1) * 100;

    if (ratio >= 2 || ratio <= 0.1)
        return arena_printf(arena, "%.*f times %s", MAX(ratio, 1 / ratio) < 10,
                            MAX(ratio, 1 / ratio), ratio > 1 ? "higher" : "lower");
    return arena_printf(arena, "%.*f%% %s", percent < 9.95, percent,
                        ratio >= 1 ? "higher" : "lower");
}

/* "job (variant), reads, on machine", less the parts that are not worth saying. */
static void say_where(const json_t *row, bool with_job, bool with_machine, struct text *out)
{
    struct text where = {0};

    if (with_job && !has(row, "factor", "job")) {
        text_printf(&where, "%s", row_text(row, "job"));
        if (!metric_of(row)->of_job)
            text_printf(&where, " (%s)", row_text(row, "direction"));
    }
    if (*row_text(row, "variant"))
        text_join(&where, ", ", row_text(row, "variant"));
    if (with_machine)
        text_printf(&where, "%s%s", where.length ? ", on " : "", row_text(row, "machine"));
    if (where.length)
        text_printf(out, "%s: ", where.data);
    text_free(&where);
}

static void say_difference(const json_t *row, struct arena *arena, struct text *out)
{
    const char *base = sentences_level(row, true, arena),
               *other = sentences_level(row, false, arena);
    double ratio = row_number(row, "ratio");

    if (ratio > 0)
        text_printf(out, "%s is %s %s than %s", metric_of(row)->words, spell_ratio(ratio, arena),
                    other, base);
    else
        text_printf(out, "%s is %s %s, against %s %s", metric_of(row)->words,
                    value_of(row, "value", arena), other, value_of(row, "baseline_value", arena),
                    base);
}

static const char *unit_of_samples(const json_t *row)
{
    return has(row, "sample", "trial") ? "round" : row_text(row, "sample");
}

static const char *what_would_decide(const json_t *row, struct arena *arena)
{
    size_t more = (size_t)row_integer(row, "more_needed");

    if (has(row, "basis", "one_trial"))
        return "one trial shows nothing of the noise; run again with --repeat=8";
    if (has(row, "basis", "one_run"))
        return "one run a side cannot tell a change from drift between runs; run each a few more "
               "times, or give --drift";
    if (more)
        return arena_printf(arena, "about %zu more %s%s would decide it", more,
                            unit_of_samples(row), plural(more));
    if (has(row, "basis", "drift") || has(row, "basis", "history"))
        return "drift between runs is too wide for more rounds to help; run each a few more times";
    return "the noise is too wide for the margin; lengthen runtime, or raise --margin";
}

static const char *finding_of(const json_t *row, bool with_job, double margin, struct arena *arena)
{
    struct text out = {0};

    say_where(row, with_job, has(row, "machine", row_text(row, "baseline_machine")), &out);
    if (has(row, "verdict", "same")) {
        text_printf(&out, "%s is the same %s as %s, ", metric_of(row)->words,
                    sentences_level(row, false, arena), sentences_level(row, true, arena));
        if (has(row, "basis", "all_zero"))
            text_printf(&out, "at 0.");
        else
            text_printf(&out, "within %g%%.", margin * 100);
    } else {
        say_difference(row, arena, &out);
        if (has(row, "verdict", "inconclusive"))
            text_printf(&out, ", but that is inconclusive: %s.", what_would_decide(row, arena));
        else
            text_printf(&out, ", which is %s.", row_text(row, "verdict"));
    }
    if (names_machines(row) && has(row, "factor", "run"))
        text_printf(&out, " The runs were on different machines.");
    else if (names_machines(row) && !has(row, "verdict", "inconclusive"))
        text_printf(&out, " That is of these machines, and says nothing of %s in general.",
                    row_text(row, "factor"));
    return text_finish(&out, arena);
}

static bool jobs_vary(const json_t *rows)
{
    const json_t *first = json_array_get(rows, 0);

    for (size_t i = 1; i < json_array_size(rows); i++)
        if (!has(json_array_get(rows, i), "job", row_text(first, "job")) ||
            !has(json_array_get(rows, i), "direction", row_text(first, "direction")))
            return true;
    return false;
}

void sentences_add(json_t *rows, double margin)
{
    bool with_job = jobs_vary(rows);

    for (size_t i = 0; i < json_array_size(rows); i++) {
        struct arena arena = {0};
        json_t *row = json_array_get(rows, i);

        json_object_set_new(row, "finding", json_string(finding_of(row, with_job, margin, &arena)));
        arena_free(&arena);
    }
}

static const char *effect_of(const json_t *row, bool with_job, struct arena *arena)
{
    double ratio = row_number(row, "ratio");
    struct text out = {0};

    say_where(row, with_job, false, &out);
    text_printf(&out,
                "the effect differs between machines: %s, %s is %s on %s and %s on %s (ratio of "
                "ratios %.2f, %.2f to %.2f).",
                sentences_level(row, false, arena), metric_of(row)->words,
                spell_ratio(ratio / row_number(row, "effect_ratio"), arena),
                row_text(row, "effect_against"), spell_ratio(ratio, arena),
                row_text(row, "machine"), row_number(row, "effect_ratio"),
                row_number(row, "effect_ci_low"), row_number(row, "effect_ci_high"));
    return text_finish(&out, arena);
}

static size_t count_rows(const json_t *rows, const char *key, const char *value)
{
    size_t count = 0;

    for (size_t i = 0; i < json_array_size(rows); i++)
        count += has(json_array_get(rows, i), key, value);
    return count;
}

static void sum_up_effects(const json_t *rows, double margin, size_t most, json_t *said,
                           struct arena *arena)
{
    size_t open = count_rows(rows, "effect_verdict", "inconclusive");
    size_t same = count_rows(rows, "effect_verdict", "same"), before = json_array_size(said);
    bool with_job = jobs_vary(rows);

    for (size_t i = 0; i < json_array_size(rows) && json_array_size(said) - before < most; i++)
        if (has(json_array_get(rows, i), "effect_verdict", "differs"))
            json_array_append_new(said,
                                  json_string(effect_of(json_array_get(rows, i), with_job, arena)));
    if (json_array_size(said) == before && open)
        json_array_append_new(said, json_string("No effect is shown to differ between machines."));
    else if (json_array_size(said) == before && same)
        json_array_append_new(said, json_sprintf("The effects are the same on every machine, "
                                                 "within %g%%.",
                                                 margin * 100));
}

/* Of the inconclusive rows, the one that is nearest to being decided speaks for the rest. */
static void sum_up_rest(const json_t *rows, double margin, json_t *said, struct arena *arena)
{
    size_t same = count_rows(rows, "verdict", "same"), total = json_array_size(rows);
    size_t open = count_rows(rows, "verdict", "inconclusive");
    const json_t *nearest = NULL;

    for (size_t i = 0; i < total; i++) {
        const json_t *row = json_array_get(rows, i);

        if (has(row, "verdict", "inconclusive") &&
            (!nearest || (uint64_t)row_integer(row, "more_needed") - 1 <
                             (uint64_t)row_integer(nearest, "more_needed") - 1))
            nearest = row;
    }
    if (same)
        json_array_append_new(said,
                              json_sprintf("%zu of %zu comparisons %s the same, within %g%%.", same,
                                           total, same == 1 ? "is" : "are", margin * 100));
    if (open)
        json_array_append_new(
            said,
            json_sprintf("%zu of %zu comparisons %s inconclusive%s: %s.", open, total,
                         open == 1 ? "is" : "are",
                         open > 1 && row_integer(nearest, "more_needed") ? ". For the nearest" : "",
                         what_would_decide(nearest, arena)));
}

static bool differs(const json_t *row)
{
    return has(row, "verdict", "better") || has(row, "verdict", "worse");
}

/* A ratio of 0, or none, is from or to nothing: as large as can be. */
static double size_of(const json_t *row)
{
    return row_number(row, "ratio") > 0 ? fabs(log(row_number(row, "ratio"))) : (double)INFINITY;
}

static int larger_first(const void *a, const void *b)
{
    double first = size_of(*(const json_t *const *)a), second = size_of(*(const json_t *const *)b);

    return (first < second) - (first > second);
}

/* The rows of one difference: one for each machine that shows it, the largest first. */
struct alike {
    const json_t *typical; /* first, so that larger_first sorts these too */
    const json_t **rows;
    size_t count;
};

static struct alike *gather_alike(const json_t *rows, size_t *count, struct arena *arena)
{
    static const char *const keys[] = {"metric",  "factor",   "job",   "direction",
                                       "variant", "baseline", "level", "verdict"};
    json_t *places = json_object();
    struct alike *groups = NULL, *group;

    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        struct text key = {0};
        const char *own;

        if (!differs(row))
            continue;
        for (size_t k = 0; k < COUNT_OF(keys); k++)
            text_printf(&key, "%s\n", row_text(row, keys[k]));
        /* A machine's second such row, of another target, say, starts a second group. */
        own = arena_printf(arena, "%s%s\n", key.data, row_text(row, "machine"));
        json_object_set_new(places, own, json_integer(row_integer(places, own) + 1));
        text_printf(&key, "%lld", (long long)row_integer(places, own));
        if (!json_object_get(places, key.data)) {
            json_object_set_new(places, key.data, json_integer((json_int_t)*count));
            (void)ARENA_PUSH(arena, groups, *count);
        }
        group = &groups[row_integer(places, key.data)];
        *ARENA_PUSH(arena, group->rows, group->count) = row;
        text_free(&key);
    }
    for (group = groups; group < groups + *count; group++) {
        qsort(group->rows, group->count, sizeof *group->rows, larger_first);
        group->typical = group->rows[group->count / 2];
    }
    json_decref(places);
    return groups;
}

/* The machine in the middle speaks for those that agree, since the extreme one would mislead. */
static void sum_up_largest(const json_t *rows, size_t most, json_t *said, struct arena *arena)
{
    size_t count = 0, untold = 0;
    struct alike *groups = gather_alike(rows, &count, arena);

    if (count)
        qsort(groups, count, sizeof *groups, larger_first);
    for (size_t i = 0; i < count; i++) {
        const struct alike *group = &groups[i];
        double least = row_number(group->rows[group->count - 1], "ratio");
        double largest = row_number(group->rows[0], "ratio");
        struct text out = {0};

        untold += i < most ? 0 : group->count;
        text_printf(&out, "%s", row_text(group->typical, "finding"));
        if (group->count > 1)
            text_printf(&out, " So it is on %zu other machine%s", group->count - 1,
                        plural(group->count - 1));
        if (group->count > 1 && largest > 0)
            text_printf(&out, " (ratios from %.3g to %.3g)", MIN(least, largest),
                        MAX(least, largest));
        if (i < most)
            json_array_append_new(said,
                                  json_sprintf("%s%s", out.data, group->count > 1 ? "." : ""));
        text_free(&out);
    }
    if (untold)
        json_array_append_new(said, json_sprintf("%zu more comparison%s a difference.", untold,
                                                 untold == 1 ? " shows" : "s show"));
}

json_t *sentences_sum_up(const json_t *rows, double margin, size_t most)
{
    bool in_full = json_array_size(rows) <= MIN(MOST_TOLD_IN_FULL, most);
    json_t *said = json_array();
    struct arena arena = {0};

    for (size_t i = 0; i < json_array_size(rows); i++)
        if (in_full || (most == SIZE_MAX && differs(json_array_get(rows, i))))
            json_array_append(said, json_object_get(json_array_get(rows, i), "finding"));
    if (!in_full && most != SIZE_MAX)
        sum_up_largest(rows, most, said, &arena);
    if (!in_full)
        sum_up_rest(rows, margin, said, &arena);
    sum_up_effects(rows, margin, most == SIZE_MAX ? most : 1, said, &arena);
    arena_free(&arena);
    return said;
}

const char *sentences_of_change(const json_t *change, struct arena *arena)
{
    double ratio = row_number(change, "ratio");
    struct text out = {0};

    say_where(change, true, true, &out);
    text_printf(&out, "from run %lld (%.10s), %s is ", (long long)row_integer(change, "run_id"),
                row_text(change, "started_at"), metric_of(change)->words);
    if (ratio > 0)
        text_printf(&out, "%s, ", spell_ratio(ratio, arena));
    text_printf(&out, "%s against %s, which is %s. ", value_of(change, "value", arena),
                value_of(change, "baseline_value", arena), row_text(change, "verdict"));
    text_printf(&out, "%s between runs %lld and %lld%s%s.",
                *row_text(change, "changed") ? "Changed" : "No fact or label changed",
                (long long)row_integer(change, "surely_before"),
                (long long)row_integer(change, "surely_after"),
                *row_text(change, "changed") ? ": " : "", row_text(change, "changed"));
    return text_finish(&out, arena);
}
