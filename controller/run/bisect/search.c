#include "controller/run/bisect/search.h"

#include <math.h>
#include <string.h>

#include "controller/analysis/bisection.h"

#define FEWEST_TURNS_OF_PAIR 3
#define MOST_TURNS_OF_PAIR 60
#define MOST_TURNS_OF_COMMIT 20

struct search {
    struct bisection *found;
    struct step ends;
    double margin;
    struct search_hooks hooks;
    struct gap_between_ends gap;
    struct arena *arena;
};

static int measure(struct search *search, struct step step, size_t turns, struct readings *readings,
                   struct error *err)
{
    if (search->hooks.measure(search->hooks.context, step, turns, readings, err))
        return -1;
    for (enum role role = 0; role < ROLE_TRIED; role++)
        if (readings->failures[role] && step.commits[role] == search->ends.commits[role])
            return fail(err, "the %s commit, %.*s, gave no result: %s", role ? "bad" : "good",
                        SHORT_COMMIT, step.commits[role], readings->failures[role]);
    search->found->run_id = readings->run_id;
    search->found->is_emulated |= readings->is_emulated;
    return 0;
}

static const struct turns *find_followed(const struct search *search,
                                         const struct readings *readings)
{
    const struct turns *like = &search->found->followed;

    FOR_EACH (turns, *readings)
        if (!strcmp(turns->metric.name, like->metric.name) && !strcmp(turns->job, like->job) &&
            !strcmp(turns->operation, like->operation) && !strcmp(turns->held, like->held))
            return turns;
    return NULL;
}

static void add_tried(struct search *search, struct tried_commit tried)
{
    struct bisection *found = search->found;

    found->suspect = tried.standing == STANDING_BAD ? found->tried.count : found->suspect;
    tried.run_id = found->run_id;
    *ARENA_PUSH(search->arena, found->tried.list, found->tried.count) = tried;
    search->hooks.judged(search->hooks.context, found);
}

/* A loss is followed before a gain, and of either the largest. */
static double interest(struct answer answer)
{
    static const double by_verdict[] = {
        [VERDICT_INCONCLUSIVE] = 100, [VERDICT_BETTER] = 200, [VERDICT_WORSE] = 300};

    return by_verdict[answer.verdict] + fabs(log(answer.ratio));
}

static int compare_ends(struct search *search, struct error *err)
{
    struct bisection *found = search->found;
    struct readings readings;

    for (size_t turns = FEWEST_TURNS_OF_PAIR; turns <= MOST_TURNS_OF_PAIR && !found->ends.verdict;
         turns++) {
        if (measure(search, search->ends, turns, &readings, err))
            return -1;
        if (!readings.count)
            return fail(err, "no job has a figure above 0 in every trial; choose another --metric");
        FOR_EACH (one, readings) {
            struct answer answer = bisection_compare(one, readings.count, search->margin);

            if (one == readings.list || interest(answer) > interest(found->ends)) {
                found->ends = answer;
                found->followed = *one;
            }
        }
    }
    bisection_learn(&search->gap, &found->followed, search->arena);
    add_tried(search,
              (struct tried_commit){search->ends.commits[ROLE_GOOD], .standing = STANDING_GOOD,
                                    .ratio = 1, .turns = found->followed.count});
    add_tried(search,
              (struct tried_commit){search->ends.commits[ROLE_BAD], .standing = STANDING_BAD,
                                    .ratio = found->ends.ratio, .turns = found->followed.count});
    return 0;
}

/* Both ends run beside it, so each step also tells more of the gap and the noise. */
static int try_commit(struct search *search, const char *commit, struct error *err)
{
    struct tried_commit tried = {commit, .ratio = NAN};
    struct step step = search->ends;
    const struct gap_between_ends known = search->gap;

    step.commits[ROLE_TRIED] = commit;
    for (size_t turns = 1; !tried.standing; turns++) {
        struct readings readings;
        const struct turns *own;

        if (measure(search, step, turns, &readings, err))
            return -1;
        if (!(own = find_followed(search, &readings))) {
            tried.standing = STANDING_SKIPPED;
            tried.why = readings.failures[ROLE_TRIED] ? readings.failures[ROLE_TRIED]
                                                      : "it gave no figure above 0";
            break;
        }
        search->gap = (struct gap_between_ends){0};
        FOR_EACH (earlier, known)
            *ARENA_PUSH(search->arena, search->gap.list, search->gap.count) = *earlier;
        bisection_learn(&search->gap, own, search->arena);
        tried.standing = bisection_place(search->gap, own, turns == MOST_TURNS_OF_COMMIT);
        tried.ratio = bisection_ratio(own);
        tried.turns = own->count;
    }
    add_tried(search, tried);
    return 0;
}

/* BISECT_UNCONFIRMED also stands for not knowing yet. */
static enum bisect_outcome judge_suspect(struct search *search, const struct turns *turns,
                                         bool is_last)
{
    struct bisection *found = search->found;

    found->own = bisection_compare(turns, 1, 0);
    if (found->own.verdict != found->ends.verdict)
        return BISECT_UNCONFIRMED;
    if (bisection_is_only_part(search->gap, turns))
        return BISECT_SPREAD;
    return is_last || bisection_is_most(search->gap, turns) ? BISECT_FOUND : BISECT_UNCONFIRMED;
}

static int confirm(struct search *search, struct error *err)
{
    struct bisection *found = search->found;
    const char *suspect = found->tried.list[found->suspect].commit;
    struct step step = {{search->hooks.parent_of(search->hooks.context, suspect, err), suspect}};
    const struct turns *own;
    struct readings readings;

    if (!step.commits[ROLE_GOOD])
        return -1;
    found->outcome = BISECT_UNCONFIRMED;
    found->own.ratio = NAN;
    for (size_t turns = FEWEST_TURNS_OF_PAIR;
         turns <= MOST_TURNS_OF_PAIR && found->outcome == BISECT_UNCONFIRMED; turns++) {
        if (measure(search, step, turns, &readings, err))
            return -1;
        if (!(own = find_followed(search, &readings)))
            break;
        found->outcome = judge_suspect(search, own, turns == MOST_TURNS_OF_PAIR);
        /* So little of the gap is left to it that more turns would not change the outcome. */
        if (!found->own.verdict &&
            bisection_compare(own, 1, fabs(found->ends.ratio - 1) / 4).verdict == VERDICT_SAME)
            break;
    }
    return 0;
}

int search_run(struct bisection *found, struct step ends, double margin, struct search_hooks hooks,
               struct arena *arena, struct error *err)
{
    struct search search = {found, ends, margin, hooks, .arena = arena};
    const char *commit;

    *found = (struct bisection){0};
    if (compare_ends(&search, err))
        return -1;
    found->outcome = found->ends.verdict == VERDICT_SAME ? BISECT_ENDS_SAME : BISECT_ENDS_UNDECIDED;
    if (!verdict_is_difference(found->ends.verdict))
        return 0;
    do {
        if (hooks.choose(hooks.context, found, &commit, &found->left, err) ||
            (commit && try_commit(&search, commit, err)))
            return -1;
    } while (commit);
    found->outcome = BISECT_AMONG_SKIPPED;
    return found->left > 1 ? 0 : confirm(&search, err);
}
