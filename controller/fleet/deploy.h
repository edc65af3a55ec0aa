/* Putting agents on machines over ssh, and taking them off. remote.sh is the other half. */
#pragma once

#include "controller/fleet/inventory.h"
#include "proto/program.h"

struct deployment {
    struct machine machine; /* the caller gives its name, `ssh` and tags, and gets the rest */
    unsigned port;          /* the one asked for; or 0 for `usual_port`, if free, or else any */
    unsigned usual_port;
    const char *arch;
    const char *after_reboot; /* a sentence on what becomes of it then */
    bool failed, is_upgrade;
    struct error error;
    struct arena arena;
};

struct rollout {
    struct deployment *list;
    size_t count;
    const char **flags; /* the agents' targets and grants, each as --FLAG=VALUE */
    size_t flag_count;
    struct {
        struct program_grant *list; /* files of this machine, to be carried over and granted */
        size_t count;
    } programs;
    const struct key *controller;
};

/* Whether a program's name can go in a command, and name a file in the agent's state. */
bool deploy_name_is_safe(const char *name);

/* It acts on several machines at a time, and passes over those that have failed. */
void deploy_start(const struct rollout *rollout);

/* Likewise, once they are known to work: has systemd start them from now on, where it will. */
void deploy_persist(const struct rollout *rollout);

/* Puts back what was there before deploy_start. */
void deploy_undo(struct deployment *one);

/* Stops a deployed agent, and removes its files. *note is set if some had to stay. */
int deploy_remove(const struct machine *machine, const char **note, struct arena *arena,
                  struct error *err);
