#include "controller/analysis/culprit.h"

#include <math.h>

#include "controller/analysis/work.h"

#define MOST 0.5     /* of the whole change, that a culprit must have */
#define NEARLY 0.7   /* of what the best has, that a deeper one must have to be preferred */
#define SURPLUS 1.25 /* with two kernels, a function with more has taken over another's time */

/* A function, with its callees. Times are signed so that the change in hand is a gain. */
struct function {
    uint32_t place, activities[2]; /* the second while blocked */
    double gain, sides[2];
    double depth, weight; /* the sum of its depths, each weighed by a stack's gain; and of those */
    size_t counted;       /* 1 more than the last stack that had it, since one may recur */
};

struct finder {
    struct search_for_culprit search;
    const struct profile *profile;
    bool of_helpers;
    struct function *list; /* by place */
    size_t count;
    struct arena *arena;
};

static double gain_of(const struct finder *finder, size_t stack)
{
    struct stack_changes stacks = finder->search.stacks;

    if (finder->profile->stacks.list[stack].is_helpers != finder->of_helpers)
        return 0;
    return copysign(1, finder->search.total) *
           (states_sum(stacks.after[stack]) - states_sum(stacks.before[stack]));
}

static const char *name_of(const struct finder *finder, const struct function *function)
{
    return finder->profile->functions.list[function->place];
}

static void add_up(struct finder *finder)
{
    finder->count = finder->profile->functions.count;
    finder->list = arena_calloc(finder->arena, finder->count, sizeof *finder->list);
    for (size_t i = 0; i < finder->profile->stacks.count; i++) {
        const struct stack *stack = &finder->profile->stacks.list[i];
        double gain = gain_of(finder, i);

        for (size_t depth = 0; gain != 0 && depth < stack->depth; depth++) {
            struct function *function = &finder->list[stack->frames[depth]];

            if (function->counted == i + 1)
                continue;
            function->place = stack->frames[depth];
            for (int blocked = 0; !function->counted && blocked < 2; blocked++)
                function->activities[blocked] = activities_of(name_of(finder, function), blocked);
            function->counted = i + 1;
            function->gain += gain;
            function->sides[0] += states_sum(finder->search.stacks.before[i]);
            function->sides[1] += states_sum(finder->search.stacks.after[i]);
            function->depth += fmax(gain, 0) * (double)depth;
            function->weight += fmax(gain, 0);
        }
    }
}

/* The place in a stack of a function; or the stack's depth if it is not there. */
static size_t place_in(const struct stack *stack, const struct function *function)
{
    size_t depth = 0;

    while (depth < stack->depth && stack->frames[depth] != function->place)
        depth++;
    return depth;
}

/* The stack that gained the most under a function. */
static const struct stack *usual_stack(const struct finder *finder, const struct function *function)
{
    const struct stack *stacks = finder->profile->stacks.list;
    size_t best = function->counted - 1;

    for (size_t i = 0; i < finder->profile->stacks.count; i++)
        if (gain_of(finder, i) > gain_of(finder, best) &&
            place_in(&stacks[i], function) < stacks[i].depth)
            best = i;
    return &stacks[best];
}

static bool is_on_both_sides(const struct function *function)
{
    return function->sides[0] > 0 && function->sides[1] > 0;
}

/* Time that only moved to a new name, or out of an inlining caller, is no gain to that caller. */
static bool may_be_renamed(const struct finder *finder, const struct function *function)
{
    const struct stack *stack = usual_stack(finder, function);

    for (size_t depth = 0; depth < place_in(stack, function); depth++) {
        const struct function *caller = &finder->list[stack->frames[depth]];

        if (is_on_both_sides(caller) && function->gain > SURPLUS * caller->gain)
            return true;
    }
    return !is_on_both_sides(function) || function->gain > SURPLUS * fabs(finder->search.total);
}

static bool has_most(const struct finder *finder, const struct function *function)
{
    return function->gain >= MOST * fabs(finder->search.total) &&
           !function_is_mechanism(name_of(finder, function));
}

static int deepest_first(const void *a, const void *b)
{
    const struct function *first = *(const struct function *const *)a,
                          *second = *(const struct function *const *)b;
    int order = COMPARE(second->depth / second->weight, first->depth / first->weight);

    return order ? order : COMPARE(first->place, second->place);
}

struct suspects {
    const struct function **list;
    size_t count;
};

static struct suspects find_suspects(const struct finder *finder)
{
    struct suspects all = {0};
    double best = 0;
    size_t kept = 0;

    FOR_EACH (function, *finder) {
        if (has_most(finder, function) &&
            !(finder->search.has_two_kernels && may_be_renamed(finder, function))) {
            *ARENA_PUSH(finder->arena, all.list, all.count) = function;
            best = fmax(best, fmin(function->gain, fabs(finder->search.total)));
        }
    }
    FOR_EACH (function, all)
        if ((*function)->gain >= NEARLY * best)
            all.list[kept++] = *function;
    all.count = kept;
    SORT(all, deepest_first);
    return all;
}

/* Returns a flag for each stack, which says whether it has the function. */
static bool *measure(const struct finder *finder, const struct function *function,
                     struct culprit *culprit)
{
    const struct search_for_culprit *search = &finder->search;
    bool *flags = arena_calloc(finder->arena, finder->profile->stacks.count, sizeof *flags);

    for (size_t i = 0; i < finder->profile->stacks.count; i++) {
        const struct stack *stack = &finder->profile->stacks.list[i];

        flags[i] =
            stack->is_helpers == finder->of_helpers && place_in(stack, function) < stack->depth;
        for (enum thread_state state = 0; flags[i] && state < THREAD_STATES; state++)
            culprit->by_state[state] +=
                search->stacks.after[i][state] - search->stacks.before[i][state];
    }
    culprit->change =
        search->judge ? search->judge(flags, search->context)
                      : (struct time_change){function->sides[0], function->sides[1], {NAN, NAN}};
    return flags;
}

static bool is_of_blocking(struct stack_changes stacks, size_t stack)
{
    return 2 * (stacks.before[stack][THREAD_BLOCKED] + stacks.after[stack][THREAD_BLOCKED]) >
           states_sum(stacks.before[stack]) + states_sum(stacks.after[stack]);
}

/* The first activity that has most of the change, among the stacks that are flagged. */
static void find_activity(const struct finder *finder, const bool *flags, struct culprit *culprit)
{
    for (size_t a = 0; a < activity_count && !culprit->activity; a++) {
        const struct function *marker = NULL;
        double gain = 0;

        for (size_t i = 0; i < finder->profile->stacks.count; i++) {
            const struct stack *stack = &finder->profile->stacks.list[i];
            bool is_in = false, is_blocked = is_of_blocking(finder->search.stacks, i);

            for (size_t depth = 0; flags[i] && depth < stack->depth; depth++) {
                const struct function *own = &finder->list[stack->frames[depth]];

                if (!(own->activities[is_blocked] >> a & 1))
                    continue;
                is_in = true;
                marker = marker && marker->gain > 1.1 * own->gain ? marker : own;
            }
            gain += is_in ? gain_of(finder, i) : 0;
        }
        if (marker && gain >= MOST * fabs(finder->search.total)) {
            culprit->activity = &activities[a];
            culprit->marker = name_of(finder, marker);
        }
    }
}

static void trace(const struct finder *finder, const struct function *function,
                  struct culprit *culprit, struct arena *arena)
{
    const struct stack *stack = usual_stack(finder, function);
    size_t place = place_in(stack, function);

    for (size_t depth = 0; depth < stack->depth; depth++) {
        const struct function *other = &finder->list[stack->frames[depth]];
        const char *name = name_of(finder, other);

        if (depth < place && !function_is_mechanism(name))
            *ARENA_PUSH(arena, culprit->callers.list, culprit->callers.count) = name;
        if (depth > place && finder->search.has_two_kernels && !culprit->newcomer &&
            !is_on_both_sides(other) && has_most(finder, other) &&
            other->gain <= SURPLUS * function->gain)
            culprit->newcomer = name;
    }
}

static struct culprit find_among(struct search_for_culprit search, bool of_helpers,
                                 struct arena *arena)
{
    struct arena scratch = {0};
    struct finder finder = {search, search.stacks.profile, of_helpers, .arena = &scratch};
    struct culprit found = {0};
    struct suspects suspects;

    add_up(&finder);
    suspects = find_suspects(&finder);
    for (size_t i = 0; i < suspects.count && !found.name; i++) {
        struct culprit culprit = {name_of(&finder, suspects.list[i]), .is_helpers = of_helpers};
        const bool *flags = measure(&finder, suspects.list[i], &culprit);

        if (!change_is_real(culprit.change))
            continue;
        find_activity(&finder, flags, &culprit);
        trace(&finder, suspects.list[i], &culprit, arena);
        found = culprit;
    }
    arena_free(&scratch);
    return found;
}

static bool does_work(struct culprit culprit)
{
    return culprit.activity && !culprit.activity->is_idle;
}

/* A thread that only waits for its queue says less than the helper that it is waiting for. */
struct culprit culprit_find(struct search_for_culprit search, struct arena *arena)
{
    struct culprit own = find_among(search, false, arena),
                   helpers = find_among(search, true, arena);

    return !does_work(own) && does_work(helpers) ? helpers : own;
}
