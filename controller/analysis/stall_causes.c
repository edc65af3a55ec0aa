#include "controller/analysis/stall_causes.h"

#include <math.h>
#include <string.h>

#include "common/map.h"
#include "controller/analysis/culprit.h"

/* Of a stall's time. With less spent elsewhere than usual, it is like the rest. */
#define UNLIKE 0.4

struct group {
    struct stall_cause cause;
    struct {
        const struct stall **list; /* one for each trial */
        size_t count;
    } trials;
    struct map machines;
};

struct ids stall_causes_trials(struct stalls stalls, struct arena *arena)
{
    struct ids ids = {0};

    FOR_EACH (stall, stalls)
        *ARENA_PUSH(arena, ids.list, ids.count) = stall->trial_id;
    return ids_sort(ids);
}

static void add_stall(struct group *group, const struct stall *stall, struct arena *arena)
{
    struct stall_cause *cause = &group->cause;

    cause->job = stall->job.name;
    cause->variant = stall->job.variant;
    cause->levels = stall->job.levels;
    cause->count++;
    cause->total_ns += (double)stall->duration_ns;
    if (map_add(&group->machines, TUPLE(stall->machine), arena))
        *ARENA_PUSH(arena, cause->machines.list, cause->machines.count) = stall->machine;
    if (!group->trials.count ||
        group->trials.list[group->trials.count - 1]->trial_id != stall->trial_id)
        *ARENA_PUSH(arena, group->trials.list, group->trials.count) = stall;
}

/* Helpers' times too are shares of the time of the job's own threads. */
static void share_out(struct group *group, const struct profile *profile, struct arena *arena)
{
    struct stall_cause *cause = &group->cause;
    struct stack_changes *stacks = &cause->stacks;
    double stalled = 0, rest = 0;

    *stacks = (struct stack_changes){
        profile, arena_calloc(arena, profile->stacks.count, sizeof *stacks->before),
        arena_calloc(arena, profile->stacks.count, sizeof *stacks->after)};
    FOR_EACH (trial, group->trials) {
        struct stack_times times =
            profile_times(profile, (*trial)->trial_id, (*trial)->job_position);

        FOR_EACH (time, times) {
            stacks->before[time->stack][time->state] += time->duration_ns - time->stalled_ns;
            stacks->after[time->stack][time->state] += time->stalled_ns;
            if (!profile->stacks.list[time->stack].is_helpers) {
                rest += time->duration_ns - time->stalled_ns;
                stalled += time->stalled_ns;
            }
        }
    }
    cause->has_rest = rest > 0 && stalled > 0;
    for (size_t i = 0; i < profile->stacks.count; i++) {
        for (enum thread_state state = 0; state < THREAD_STATES; state++) {
            stacks->before[i][state] /= fmax(rest, 1);
            stacks->after[i][state] /= fmax(stalled, 1);
            if (!profile->stacks.list[i].is_helpers)
                cause->states[state] += stacks->after[i][state];
        }
        if (!strcmp(profile->stacks.list[i].text, USER_FRAME))
            cause->user = stacks->after[i][THREAD_RUNNING];
        if (!strcmp(profile->stacks.list[i].text, OTHER_FRAME) && cause->has_rest)
            cause->unseen = stacks->after[i][THREAD_BLOCKED];
    }
}

/* The share of the stalls that is spent where the rest of the trial does not spend it. */
static double unlikeness(struct stack_changes stacks)
{
    double sum = 0;

    for (size_t i = 0; i < stacks.profile->stacks.count; i++)
        if (!stacks.profile->stacks.list[i].is_helpers)
            sum += fmax(states_sum(stacks.after[i]) - states_sum(stacks.before[i]), 0);
    return sum;
}

static double share_of_rest(struct stack_changes stacks, const struct culprit *culprit)
{
    const struct profile *profile = stacks.profile;
    double share = 0;

    for (size_t i = 0; i < profile->stacks.count; i++) {
        const struct stack *stack = &profile->stacks.list[i];
        bool has_it = false;

        for (size_t depth = 0; depth < stack->depth; depth++)
            has_it |= profile->functions.list[stack->frames[depth]] == culprit->name;
        share +=
            has_it && stack->is_helpers == culprit->is_helpers ? states_sum(stacks.before[i]) : 0;
    }
    return share;
}

/* What sets the stalls apart; or, if they are only more of the same, what most of them is. */
static struct culprit find_culprit(const struct stall_cause *cause, struct arena *arena)
{
    struct search_for_culprit search = {cause->stacks, .total = unlikeness(cause->stacks)};
    struct culprit culprit = {0};

    if (search.total >= UNLIKE)
        culprit = culprit_find(search, arena);
    if (culprit.name)
        return culprit;
    search.stacks.before =
        arena_calloc(arena, search.stacks.profile->stacks.count, sizeof *search.stacks.before);
    search.total = 1;
    culprit = culprit_find(search, arena);
    culprit.change.before = share_of_rest(cause->stacks, &culprit);
    return culprit;
}

static bool reads(const struct stall_cause *cause, const struct dataset *dataset)
{
    FOR_EACH (batch, *dataset)
        if (text_equal(batch->job->name, cause->job) &&
            text_equal(batch->job->variant, cause->variant) &&
            text_equal(batch->operation->name, "read"))
            return true;
    return false;
}

/* A file's page is mapped read-only by reading it, or by writeback, and by nothing else. */
static bool follows_writeback(const struct stall_cause *cause, const struct dataset *dataset)
{
    const struct profile *profile = cause->stacks.profile;

    if (!text_equal(cause->culprit.marker, "do_wp_page") || reads(cause, dataset))
        return false;
    for (size_t i = 0; i < profile->stacks.count; i++) {
        const char *fault = strstr(profile->stacks.list[i].text, "do_wp_page;");

        if (fault && strstr(fault, "page_mkwrite") && states_sum(cause->stacks.after[i]) > 0)
            return true;
    }
    return false;
}

static int longest_first(const void *a, const void *b)
{
    return COMPARE(((const struct group *)b)->cause.total_ns,
                   ((const struct group *)a)->cause.total_ns);
}

struct stall_causes stall_causes_find(struct stalls stalls, const struct dataset *dataset,
                                      const struct profile *profile, size_t most,
                                      struct arena *arena)
{
    struct stall_causes causes = {0};
    struct map seen = {0};
    struct {
        struct group *list;
        size_t count;
    } groups = {0};

    FOR_EACH (stall, stalls)
        add_stall(MAP_ITEM(&seen, struct group, TUPLE(stall->job.name, stall->job.variant), arena),
                  stall, arena);
    for (size_t i = 0; i < seen.count; i++)
        *ARENA_PUSH(arena, groups.list, groups.count) = *(struct group *)seen.items[i];
    SORT(groups, longest_first);
    groups.count = MIN(groups.count, most);
    FOR_EACH (group, groups) {
        struct stall_cause *cause = &group->cause;

        share_out(group, profile, arena);
        if (cause->states[THREAD_RUNNABLE] + cause->user < 0.5)
            cause->culprit = find_culprit(cause, arena);
        cause->follows_writeback = follows_writeback(cause, dataset);
        if (states_sum(cause->states) > 0)
            *ARENA_PUSH(arena, causes.list, causes.count) = *cause;
    }
    return causes;
}
