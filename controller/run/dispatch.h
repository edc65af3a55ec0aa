/*
 * Carries a run out: has each machine check the plan, gives it the trials that the scheduler hands
 * out, and stores all that happens. It prints nothing itself.
 */
#pragma once

#include "common/wake.h"
#include "controller/fleet/boot.h"
#include "controller/fleet/members.h"
#include "controller/model/effect.h"
#include "controller/run/scheduler.h"
#include "controller/store/store.h"

#define INTERRUPTED "the run was interrupted"

/* What boots.c goes by, for one machine. */
struct booting {
    bool is_wanted, has_levels; /* the run boots it at all; and in more ways than one */
    enum {
        BOOT_NONE, /* not yet; or it has crashed */
        BOOT_STARTING,
        BOOT_UP,
        BOOT_DYING,
        BOOT_FAILED, /* and with it the rest of its block, for `failure` */
    } phase;
    struct boot boot;
    uint64_t block, dies_by;
    bool has_trial;      /* that ends if this boot does */
    const char *boot_id; /* the latest that it has come up with */
    struct ending failure;
    struct words last_words;
    struct map records; /* of its levels */
    unsigned count;     /* of boots that came up, and what they took */
    uint64_t time_taken;
};

/* What setups.c goes by, for one machine. */
struct setting_up {
    uint32_t next; /* the first case that it has not been set up with, or passed over */
    uint32_t stratum, count;
    bool is_running, is_undone;
};

/* A machine's part in the run, besides its member and its lane. */
struct participant {
    const Iolab__Opened *opened; /* the latest; NULL if it never checked the plan */
    char *facts_digest;
    struct words warnings;  /* its agent's notes, and what the controller has to add */
    struct arena arena;     /* of those */
    Iolab__Opened *earlier; /* its targets as this run began, or else in its last run */
    bool has_begun;         /* they are this run's */
    uint64_t stall_count;   /* of its finished trials */
    bool lacks_stacks;
    bool has_noted_trial, has_lost_samples; /* each is told only of the first trial */

    /* A trial that was refused for a reason that may pass. */
    bool is_put_off, has_waited_in_vain;
    unsigned spoilt; /* times that it has run, and not been kept */
    uint64_t waits_until;

    struct booting booting;
    struct setting_up setting_up;
};

/* What the user should hear, and has asked. */
struct dispatch_hooks {
    void (*trouble)(void *context, const char *machine, const char *text);
    void (*joined)(void *context, size_t machine, const char *loss); /* late, or again */
    void (*locked_out)(void *context, const char *why);              /* of the store, for a while */
    void (*tick)(void *context); /* a few times a second, while trials run */

    /* What the stored results say so far, which lasts until the next look; or NULL. */
    const struct effects *(*look)(void *context, struct error *err);
    bool shows_effects; /* so it is worth looking before any verdict can be given */
    void *context;

    /* It has been booted anew, and has checked the cases; or has failed to, or has crashed. */
    void (*booted)(void *context, size_t machine);
    void (*crashed)(void *context, size_t machine, struct boot_level level, const char *why,
                    struct words console);
};

struct dispatch_setup {
    const struct plan *plan;
    struct run *run;      /* it is a resume if this has an id */
    unsigned more_rounds; /* that a resume adds */
    struct store *store;  /* NULL in a dry run */
    struct members_setup members;
    const struct wake *interrupt;
    const char *working_directory; /* see plan_anchor_directories; NULL leaves it to the agent */
    struct dispatch_hooks hooks;
    uint64_t boot_patience; /* 0 for the usual */
    size_t most_preparing;  /* trials at once; 0 for any number */
};

/* What is waiting for the next commit, and the results that their agents will then be told of. */
struct journal {
    struct arena arena;
    struct events events;
    struct {
        struct receipt {
            struct member *member;
            Iolab__TrialId *id;
        } * list;
        size_t count;
    } receipts;
    size_t spooled;  /* of the events, the results that their agents still have */
    uint64_t oldest; /* when the first of those came */
};

/* What rounds.c goes by. */
struct pace {
    bool *wanted;         /* the cases of the next round; NULL for all */
    uint32_t *neighbours; /* see scheduler_plan_rounds */
    bool is_over;         /* no more rounds are needed, or can be had */
    uint64_t spent_before, began, round_began;
    uint64_t writing_time;         /* that files have taken, on all machines */
    size_t round_slots, ok_before; /* of the last cycle that this sitting planned */
};

struct dispatch {
    struct dispatch_setup setup;
    struct scheduler scheduler;
    struct members members;
    struct participant *participants;
    uint64_t *trial_time; /* for each case, how long one has been taking; 0 before the first */
    bool interrupted, impatient; /* once; and again */

    struct pace pace;
    struct arena arena;
    struct journal journal;
    struct words names; /* of the machines */
    uint32_t attempt;
    bool closing, boots_any;
    uint64_t next_watch, locked_since;
    uint64_t waiting_since; /* for a commit */
};

/* Starts to connect. Free the dispatch whether this succeeds or not. */
int dispatch_open(struct dispatch *dispatch, const struct dispatch_setup *setup, struct error *err);

/* Returns when every machine has checked the plan or is lost. */
void dispatch_check(struct dispatch *dispatch);

/* Stores the run, or marks it as running again. Like the next, it waits out a locked store. */
int dispatch_begin(struct dispatch *dispatch, struct error *err);

/* Ends every trial, and lets the agents go. It fails only if that cannot be stored. */
int dispatch_run(struct dispatch *dispatch, struct error *err);

/* Lets them go if that has not been done, and waits while they clean up. */
void dispatch_release(struct dispatch *dispatch);

void dispatch_free(struct dispatch *dispatch);
