#include "agent/monitor/stack_tree.h"

#include <string.h>

#include "agent/monitor/stack_log.h"

static int by_frames(const void *a, const void *b)
{
    return strcmp(((const struct branch *)a)->frames, ((const struct branch *)b)->frames);
}

static void add(struct branch *sum, struct branch more)
{
    sum->time += more.time;
    sum->stalled += more.stalled;
}

/* Stacks that agree in their first `length` bytes, which are whole frames. */
struct node {
    struct branches branches;
    size_t length;
};

/* Takes the stacks of its first callee off a node. Those that end at it come first, and as one. */
static struct node take_callee(struct node *node)
{
    struct branch *first = node->branches.list;
    const char *name = first->frames + node->length;
    size_t size = strcspn(name, ";") + 1, count = 1;

    while (count < node->branches.count && !strncmp(first[count].frames + node->length, name, size))
        count++;
    node->branches = (struct branches){first + count, node->branches.count - count};
    return (struct node){{first, count}, node->length + (*name ? size : 0)};
}

static struct branch sum_of(struct node node)
{
    struct branch sum = {0};

    FOR_EACH (branch, node.branches)
        add(&sum, *branch);
    return sum;
}

struct pruning {
    struct branch least;
    struct branches kept;
    struct arena *arena;
};

static bool matters(const struct pruning *pruning, struct branch branch)
{
    return branch.time >= pruning->least.time ||
           (branch.stalled > 0 && branch.stalled >= pruning->least.stalled);
}

static void keep(struct pruning *pruning, struct branch sum, const char *frames, size_t length,
                 const char *ending)
{
    sum.frames = arena_printf(pruning->arena, "%.*s%s", (int)length, frames, ending);
    *ARENA_PUSH(pruning->arena, pruning->kept.list, pruning->kept.count) = sum;
}

/* Returns what it has left for a caller to keep. */
static struct branch prune(struct pruning *pruning, struct node node)
{
    const char *frames = node.branches.list->frames;
    bool is_root = node.length == strlen(pruning->least.frames);
    struct branch rest = {0};

    while (node.branches.count) {
        struct node callee = take_callee(&node);
        struct branch sum = sum_of(callee);

        if (!matters(pruning, sum) ||
            !strcmp(callee.branches.list->frames + node.length, OTHER_FRAME ";"))
            add(&rest, sum);
        else if (callee.length == node.length)
            keep(pruning, sum, frames, node.length, "");
        else
            add(&rest, prune(pruning, callee));
    }
    if (is_root ? rest.time < 1 : !matters(pruning, rest))
        return rest;
    keep(pruning, rest, frames, node.length, OTHER_FRAME ";");
    return (struct branch){0};
}

struct branches stack_tree_prune(struct branches all, struct branch least, struct arena *arena)
{
    struct pruning pruning = {least, .arena = arena};

    SORT(all, by_frames);
    if (all.count)
        prune(&pruning, (struct node){all, strlen(least.frames)});
    return pruning.kept;
}

char *stack_tree_trunk(struct branches all, struct arena *arena)
{
    struct node trunk = {all, 0};
    double third = sum_of(trunk).time / 3;

    SORT(all, by_frames);
    for (bool goes_on = true; goes_on;) {
        struct node node = trunk;
        double most = third;

        goes_on = false;
        while (node.branches.count) {
            struct node callee = take_callee(&node);

            if (callee.length > node.length && sum_of(callee).time > most) {
                most = sum_of(callee).time;
                trunk = callee;
                goes_on = true;
            }
        }
    }
    return trunk.length ? arena_strndup(arena, trunk.branches.list->frames, trunk.length) : NULL;
}
