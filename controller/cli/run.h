/* What run, rerun, resume and stop share: each carries a run out, from a plan or a stored run. */
#pragma once

#include "controller/cli/command.h"
#include "controller/fleet/guest/guest.h"
#include "controller/fleet/launch.h"
#include "controller/fleet/local.h"
#include "controller/output/text/live.h"
#include "controller/output/text/notices.h"
#include "controller/run/dispatch.h"

enum run_mode {
    RUN_NEW,
    RUN_AGAIN,  /* a new run, like a stored one */
    RUN_RESUME, /* the stored one itself */
    RUN_STOP,   /* likewise, only to collect from its agents and let them go */
};

struct running {
    struct invocation *call;
    enum run_mode mode;
    struct plan plan;
    struct run run;
    unsigned more_rounds; /* that a resume adds at once */
    struct store *store;  /* NULL in a dry run */

    struct keypair keys;
    struct machines machines;
    struct local_agents local;
    struct listener listener;
    struct launch launch;
    int failure_code;    /* if setting up has failed for more than bad input, and has said why */
    struct guest *guest; /* NULL unless it has one of its own */
    struct dispatch dispatch;
    struct notices notices;

    struct study look; /* the latest at its results */
    struct effects effects;

    /* What the live view remembers. */
    struct trace {
        struct live_rates rates;
        uint64_t latest; /* the instant of the last of them */
    } * traces;          /* for each machine */
    struct live_rates fleet_rates;
    uint64_t began;
    double part_done;
};

/* run.c: does all of it. Any mode but RUN_NEW is for the run that the operand names. */
int run_perform(struct invocation *call, enum run_mode mode, struct error *err);

/* run_setup.c: finds all that can be wrong with the request, before any agent is asked anything. */
int run_set_up(struct running *own, struct dispatch_hooks hooks, struct error *err);

/* run_machines.c: chooses them from the inventory, or starts them, and notes that in the run. */
int run_find_machines(struct running *own, struct error *err);

/* run_targets.c: the flags of its own agents. `before` is the placement of a stored run. */
int run_grant_targets(struct running *own, const struct placement *before, struct words *flags,
                      struct error *err);

/*
 * run_launch.c: reads --launch and --count; listens for all that dial in, and adds the launched to
 * the machines; and at the end, passes on what their launcher has to say.
 */
int run_read_launch(struct running *own, const struct placement *before, struct error *err);
int run_listen(struct running *own, const struct placement *before, struct error *err);
void run_end_launch(struct running *own);

/* run_guest.c: opens the one machine of --guest. The second is for a run that has none. */
int run_open_guest(struct running *own, struct error *err);
int run_refuse_guest_flags(const struct invocation *call, struct error *err);

/* run_inquiry.c: what a new run is asked, or what a resume adds. The second needs its machines. */
int run_read_inquiry(struct running *own, struct error *err);
int run_check_inquiry(struct running *own, struct error *err);

/* run_answer.c: the dispatch hook that looks at the results; and the ending, with its exit code. */
const struct effects *run_look(void *own, struct error *err);
int run_conclude(struct running *own, struct error *err);

/* run_view.c: the dispatch hook that shows progress. */
void run_show_progress(void *own);
