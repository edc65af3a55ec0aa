/* The time that an effect's trials took for each unit of work, and how sure a change in it is. */
#pragma once

#include "controller/model/cause.h"

#define SIZES_ALIKE 0.1 /* of two operations, as the logarithm of their ratio */

/* The stored trials behind a batch, which for a fleet's totals are those of its machines. */
static inline size_t batch_trial_count(const struct batch *batch)
{
    return batch->members ? batch->count * batch->machines : batch->count;
}

static inline int64_t batch_trial_id(const struct batch *batch, size_t index)
{
    return batch->members ? batch->members[index] : batch->trials[index].id;
}

struct work_trial {
    const struct budget *budget;
    struct stack_times times;
    double units, total; /* operations or MiB; and the time for each */
};

/* By total. The quickest and the slowest fifth are left out of means, which therefore add up. */
struct work_side {
    struct work_trial *list;
    size_t count;
};

struct work {
    const struct profile *profile;
    struct work_pair {
        struct work_side sides[2];
        double weight; /* the more for a quicker pair, so that each has the same say */
    } * list;
    size_t count;
    enum part parts; /* those before this one count: so not pauses, or only time on a CPU */
    bool has_stacks, is_per_mib, is_mixed;
    double op_bytes[2], ops[2]; /* typical of a side. For syncs, the bytes are those between two */
};

/* It has no pairs if the trials have no budgets. */
struct work work_gather(const struct effect *effect, const struct profile *profile,
                        struct arena *arena);

/* The change in any time that `amount` finds in a trial. */
struct time_change work_change(const struct work *work,
                               double (*amount)(const struct work_trial *trial,
                                                const void *context),
                               const void *context);

/* The change in one part, or with PARTS in the total. */
struct time_change work_part(const struct work *work, enum part part);

struct stack_changes work_stacks(const struct work *work, struct arena *arena);

/* Whether its interval, if it has one, rules out that there is none. */
bool change_is_real(struct time_change change);
