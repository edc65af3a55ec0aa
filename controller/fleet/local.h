/* Agents that a run starts for itself, on this machine. They end with the controller. */
#pragma once

#include <sys/types.h>

#include "common/text.h"
#include "controller/fleet/inventory.h"

#define MAX_LOCAL_AGENTS 4096

/* The agent's flags that grant more than targets. A local run, and deploy, pass them on. */
#define GRANT_FLAGS "allow-setting knob allow-program"

/* One that is zeroed has none. */
struct local_agents {
    struct local_agent {
        pid_t pid;
        const char *state;
    } * list;
    size_t count;
    int lifeline; /* their standard input: when it closes, they stop */
    const char *program;
};

/* `flags` are their targets and grants. Whether it succeeds or not, call local_stop afterwards. */
int local_start(struct local_agents *agents, size_t count, struct words flags,
                const struct key *controller, struct machines *machines, struct arena *arena,
                struct error *err);

/* Waits for them to clean up and exit. */
void local_stop(struct local_agents *agents);
