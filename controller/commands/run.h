/* A run in progress, as the parts of the run command share it. */
#pragma once

#include "controller/commands/command.h"
#include "controller/fleet/dispatch.h"
#include "controller/fleet/local.h"

struct run {
    struct invocation *call;
    struct plan plan;
    struct turn *turns;
    json_t *labels;
    json_t *precedent; /* the stored run that this repeats, or NULL */
    json_t *setting;   /* how its machines were found: `on`; or `local`, `dir`, `device`, `here` */
    struct machines machines;
    struct local_agents local;
    struct keypair keys;
    struct dispatch dispatch;

    struct store *store; /* NULL in a dry run */
    int64_t id;
    uint64_t locked_since; /* another process has kept results out of the store since then */
    bool told_of_lock;

    json_t *told; /* each trouble that has been, and for how many machines */
};

/* run.c: runs the plan of the run that the operand names. Returns an exit code, or -1. */
int run_again(struct invocation *call, bool resuming, struct error *err);

/* run_machines.c: chooses them from the inventory, or starts them. */
int run_find_machines(struct run *run, struct dispatch_setup *setup, struct error *err);

/* run_voice.c: what the user hears on standard error. The first two are dispatch hooks. */
void run_tell_trouble(void *run, const char *machine, const char *text);
void run_show_progress(void *run);
void run_tell_checks(struct run *run);
void run_tell_untold(const struct run *run);

/* run_dry.c: prints what the run would cost. */
void run_print_costs(const struct run *run);
