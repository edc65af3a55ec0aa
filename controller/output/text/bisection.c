#include "controller/output/text/bisection.h"

#include <math.h>
#include <stdlib.h>

#include "common/units.h"
#include "controller/output/text/advice.h"
#include "controller/output/text/console.h"
#include "controller/output/text/effects.h"
#include "controller/output/text/sentences.h"

static const char *const standing_names[] = {
    [STANDING_GOOD] = "good", [STANDING_BAD] = "bad", [STANDING_SKIPPED] = "skipped"};

void bisection_say_building(const char *commit)
{
    console_say("Building %.*s.", SHORT_COMMIT, commit);
}

void bisection_say_turn(struct step step, size_t turn)
{
    char *line = step.commits[ROLE_TRIED]
                     ? xprintf("Measuring %.*s beside both ends, turn %zu", SHORT_COMMIT,
                               step.commits[ROLE_TRIED], turn)
                     : xprintf("Measuring %.*s against %.*s, turn %zu", SHORT_COMMIT,
                               step.commits[ROLE_BAD], SHORT_COMMIT, step.commits[ROLE_GOOD], turn);

    console_progress(line);
    free(line);
}

void bisection_say_left(size_t commits, size_t steps, uint64_t time)
{
    console_say("%zu commits are left: about %zu step%s%s%s.", commits, steps, plural(steps),
                time ? ", and " : "", time ? format_duration((double)time).text : "");
}

/* "the throughput of w (write) is 22% lower (0.74-0.82x)" */
static const char *spell_change(const struct turns *followed, struct answer answer,
                                struct arena *arena)
{
    return arena_printf(arena, "%s of %s%s%s is %s (%s)", followed->metric.words, followed->job,
                        *followed->held ? " with " : "", followed->held,
                        spell_ratio(answer.ratio, arena),
                        effect_spell_limits(answer.limits, arena));
}

void bisection_say_judged(const struct bisection *so_far)
{
    const struct tried_commit *last = &so_far->tried.list[so_far->tried.count - 1];
    struct arena arena = {0};

    if (last->standing == STANDING_SKIPPED)
        console_say("%s is skipped: %s", last->title, last->why);
    else if (so_far->tried.count > ROLE_TRIED)
        console_say("%s is %s: %.2fx the good end, in %zu turn%s.", last->title,
                    standing_names[last->standing], last->ratio, last->turns, plural(last->turns));
    else if (last->standing == STANDING_BAD && verdict_is_difference(so_far->ends.verdict))
        console_say("The ends differ: at the bad one, %s.",
                    spell_change(&so_far->followed, so_far->ends, &arena));
    arena_free(&arena);
}

static const char *spell_outcome(const struct bisection *found, struct arena *arena)
{
    const char *suspect = found->tried.list[found->suspect].title;
    const char *ends = spell_change(&found->followed, found->ends, arena);
    const char *own = found->outcome > BISECT_AMONG_SKIPPED && !isnan(found->own.ratio)
                          ? arena_printf(arena, "Against its parent, %s.",
                                         spell_change(&found->followed, found->own, arena))
                          : "It could not be set against its parent.";

    switch (found->outcome) {
    case BISECT_ENDS_SAME:
        return arena_printf(
            arena,
            "There is nothing to bisect, since the ends are the same within the margin: at the "
            "bad one, %s. For a smaller change, lower --margin.",
            ends);
    case BISECT_ENDS_UNDECIDED:
        return arena_printf(
            arena,
            "The noise is too wide to tell the ends apart: after %zu turns, at the bad one, %s. "
            "Make each trial longer, or use a quieter machine.",
            found->followed.count, ends);
    case BISECT_AMONG_SKIPPED:
        return arena_printf(
            arena,
            "The change came with %s, or with one of the %zu before it that had to be skipped. "
            "Between the ends, %s.",
            suspect, found->left - 1, ends);
    case BISECT_UNCONFIRMED:
        return arena_printf(
            arena,
            "No commit is confirmed. The search led to %s. %s Between the ends it is %s, so the "
            "change may be spread thinly over many commits.",
            suspect, own, spell_ratio(found->ends.ratio, arena));
    case BISECT_SPREAD:
        return arena_printf(
            arena,
            "The change is spread over several commits, and %s has only a part of it. %s Between "
            "the ends it is %s; bisect on each side of this commit for the rest.",
            suspect, own, spell_ratio(found->ends.ratio, arena));
    default:
        return arena_printf(arena, "%s is the first %s commit. %s", suspect,
                            found->ends.verdict == VERDICT_WORSE ? "bad" : "better", own);
    }
}

void bisection_print(const struct format *format, const struct bisection *found, const char *builds)
{
    struct run last = {found->run_id, .number = NULL};
    struct table table = {format, .spaced = true, .expendable = "turns run"};
    struct number_text number = decimal(found->run_id);
    struct arena arena = {0};

    last.number = number.text;
    prose_paragraph(format, false, spell_outcome(found, &arena));
    FOR_EACH (tried, found->tried)
        table_add(
            &table,
            CELLS(cell_text("commit", NULL, tried->commit),
                  cell_text("title", "commit", tried->title),
                  cell_number("ratio", "ratio", tried->ratio, UNIT_RATIO),
                  cell_text("verdict", "verdict", standing_names[tried->standing]),
                  cell_flag("culprit", found->outcome == BISECT_FOUND &&
                                           tried == &found->tried.list[found->suspect]),
                  cell_datum("turns", "turns", INTEGER(tried->turns)),
                  cell_datum("run_id", "run", tried->run_id ? INTEGER(tried->run_id) : NO_DATUM),
                  cell_text("error", NULL, tried->why)));
    table_end(&table);
    if (!format->for_people)
        console_say("%s", spell_outcome(found, &arena));
    if (found->is_emulated)
        console_say("warning: the guest was emulated, so this shows a direction and not a size");
    prose_line(format, "\nThe builds stay in %s until you remove it.", builds);
    if (found->outcome == BISECT_FOUND)
        prose_line(format, "Next: %s", advice_command("report", &last, "-o mail.txt", &arena));
    arena_free(&arena);
}
