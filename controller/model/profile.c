#include "controller/model/profile.h"

/* The place of the first that is not before the job's. */
static size_t first_from(struct stack_times times, int64_t trial_id, unsigned job_position)
{
    size_t low = 0, high = times.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct stack_time *one = &times.list[middle];

        if (one->trial_id < trial_id ||
            (one->trial_id == trial_id && one->job_position < job_position))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct stack_times profile_times(const struct profile *profile, int64_t trial_id,
                                 unsigned job_position)
{
    size_t first = first_from(profile->times, trial_id, job_position);
    size_t count = first_from(profile->times, trial_id, job_position + 1) - first;

    return (struct stack_times){count ? profile->times.list + first : NULL, count};
}
