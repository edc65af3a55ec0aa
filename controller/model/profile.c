#include "controller/model/profile.h"

const char *const part_names[PARTS] = {"user", "kernel", "runnable", "blocked", "paused"};

static int by_trial_and_job(const void *a, const void *b)
{
    const struct budget *first = a, *second = b;
    int order = COMPARE(first->trial_id, second->trial_id);

    return order ? order : COMPARE(first->job_position, second->job_position);
}

const struct budget *profile_budget(const struct profile *profile, int64_t trial_id,
                                    unsigned job_position)
{
    struct budget key = {trial_id, .job_position = job_position};

    return profile->budgets.count ? bsearch(&key, profile->budgets.list, profile->budgets.count,
                                            sizeof key, by_trial_and_job)
                                  : NULL;
}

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
