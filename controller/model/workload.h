/* Where one job's time went, over all the trials of one variant in a run. */
#pragma once

#include "controller/model/activity.h"
#include "controller/model/dataset.h"
#include "controller/model/profile.h"

/* Time in mechanisms, such as schedule, counts as that of the function which called them. */
struct function_time {
    const char *name;
    double own_ns[THREAD_STATES];
    double self_ns, total_ns; /* the sum of those; and with its callees */
    bool is_helpers;
};

struct workload {
    const struct batch *batch; /* the first */
    size_t trials;             /* that have a budget; if some have stacks, only those */
    double ops, parts_ns[PARTS], total_ns;
    double samples, lost_samples;
    struct stack_times times; /* one for each stack and state */
    struct {
        struct function_time *list; /* the most time of its own first */
        size_t count;
    } functions;
};

struct workloads {
    struct workload *list;
    size_t count;
    const struct profile *profile;
};
