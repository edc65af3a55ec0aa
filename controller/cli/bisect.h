/* What the two files of `iolab bisect` share. */
#pragma once

#include "controller/cli/command.h"
#include "controller/cli/guest_flags.h"
#include "controller/fleet/local.h"
#include "controller/run/bisect/builds.h"

/* The flags that it hands on: to every run, and to a new one. */
#define BISECT_RESUME_FLAGS "db lease boot-timeout destroy-data wait " GRANT_FLAGS
#define BISECT_RUN_FLAGS "guest on dir device metric margin label " GUEST_SETTINGS " " GUEST_LISTS

struct bisecting {
    struct invocation *call;
    struct git git;
    struct builds builds;
    struct step ends;
    const char *id;       /* the same whenever the command is, so that it finds its earlier steps */
    uint64_t rounds;      /* of a turn */
    struct words program; /* with its paths in the checkouts, once those are known */
    uint64_t step_began, step_time; /* the second is of the steps that this sitting has run */
    size_t steps;
    bool has_run;
};

/* bisect_steps.c: as search_hooks has it. Each step is a run, made by another iolab. */
int bisect_measure(void *context, struct step step, size_t turns, struct readings *readings,
                   struct error *err);
