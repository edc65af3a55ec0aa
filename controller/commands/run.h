/* A run in progress, as the parts of the run command share it. */
#pragma once

#include "controller/commands/command.h"
#include "controller/fleet/dispatch.h"
#include "controller/fleet/local.h"
#include "controller/output/live.h"

enum run_mode {
    RUN_NEW,
    RUN_AGAIN,  /* a new run, like a stored one */
    RUN_RESUME, /* the stored one itself */
    RUN_STOP,   /* likewise, only to collect from its agents and let them go */
};

/* A machine's sparkline, and the instant of its latest rate. */
struct trace {
    struct live_rates rates;
    uint64_t latest;
};

struct run {
    struct invocation *call;
    enum run_mode mode;
    struct plan plan;
    struct turn *turns;
    json_t *labels;
    json_t *precedent; /* the stored run, unless the mode is RUN_NEW */
    json_t *setting;   /* how its machines were found: `on`; or `local`, `dir`, `device`, `here` */
    struct machines machines;
    Iolab__Opened *earlier; /* their targets: as this run began, or else in their last run */
    struct local_agents local;
    struct keypair keys;
    struct dispatch dispatch;

    struct store *store; /* NULL in a dry run */
    int64_t id;
    uint64_t locked_since; /* another process has kept results out of the store since then */
    bool told_of_lock;

    json_t *told; /* each trouble that has been, and for how many machines */

    /* The live view's memory. */
    char **notices;
    size_t notice_count;
    struct trace *traces;
    struct live_rates fleet_rates;
    uint64_t began;
    double part_done;
};

/* run.c: does all of it. Any mode but RUN_NEW is for the run that the operand names. */
int run_perform(struct invocation *call, enum run_mode mode, struct error *err);

/* run_setup.c: finds all that can be wrong with the request, before any agent is asked anything. */
int run_set_up(struct run *run, struct error *err);

/* run_machines.c: chooses them from the inventory, or starts them. */
int run_find_machines(struct run *run, struct dispatch_setup *setup, struct error *err);

/* run_voice.c: what the user hears on standard error. The first two are dispatch hooks. */
void run_tell_trouble(void *run, const char *machine, const char *text);
void run_tell_joined(void *run, const struct member *member);
void run_tell_checks(struct run *run);
void run_tell_untold(const struct run *run);

/* run_view.c: the dispatch hook that shows progress. */
void run_show_progress(void *run);

/* run_record.c: the two dispatch hooks that use the store, and the run's first and last writes. */
int run_store_outcomes(void *run, const struct outcome *outcomes, size_t count, struct error *err);
bool run_is_stopped(void *run);
int run_record_start(void *run, struct error *err);
int run_record_end(void *run, struct error *err);

/* The exit code that its trials come to. */
int run_judge(const struct run *run);

/* run_dry.c: prints what the run would cost. */
void run_print_costs(const struct run *run);
