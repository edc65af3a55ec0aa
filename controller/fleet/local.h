/* Agents that a run starts for itself, on this machine. They end with the controller. */
#pragma once

#include <sys/types.h>

#include "controller/fleet/inventory.h"

#define MAX_LOCAL_AGENTS 4096

struct local_targets {
    const char **directories, **devices; /* as the agent's flags take them */
    size_t directory_count, device_count;
};

/* One that is zeroed has none. */
struct local_agents {
    pid_t *pids;
    size_t count;
    int lifeline; /* their standard input: when it closes, they stop */
};

/* Whether it succeeds or not, call local_stop afterwards. */
int local_start(struct local_agents *agents, size_t count, const struct local_targets *targets,
                const struct key *controller, struct machines *machines, struct arena *arena,
                struct error *err);

/* Waits for them to clean up and exit. */
void local_stop(struct local_agents *agents);
