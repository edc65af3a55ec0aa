/* Turns a job's log of sampled stacks into its part of a result, once the trial is over. */
#pragma once

#include "agent/monitor/follower.h"

struct profile {
    struct stack_log *log;
    const char **names; /* of each stack */
    struct follower_tally tally;
    size_t threads, jobs; /* of the job, and of its trial */
    bool is_of_program;
    struct arena *arena; /* for what is not needed once it has reported */
};

/* Sets `names`. */
void profile_name_stacks(struct profile *profile);

/* Counts a stall's time as stalled. Returns where the job mostly was in that state, or NULL. */
char *profile_take_stall(struct profile *profile, const struct stall *stall,
                         Iolab__ThreadState state);

void profile_report(const struct profile *profile, Iolab__JobResult *job, struct arena *arena);

/* A stack's place among the job's, to which a new one is added. Each name ends with ';'. */
uint32_t profile_place_stack(Iolab__JobResult *job, const char *frames, struct arena *arena);
