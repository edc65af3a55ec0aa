/* Each commit, built once and kept, so that it can be run again beside any other. */
#pragma once

#include "common/map.h"
#include "common/wake.h"
#include "controller/run/bisect/git.h"

enum build_kind {
    BUILD_PROGRAM,   /* it has a checkout of its own, in which it stays */
    BUILD_FOR_GUEST, /* the other two share one, so that each build starts from the last */
    BUILD_FOR_MACHINE,
};

struct builds {
    const struct git *git;
    enum build_kind kind;
    const char *command;   /* for sh; NULL if there is nothing to build */
    const char *directory; /* what is kept of each commit is there, under its short hash */
    struct words modules;  /* that a guest is to load */
    const struct wake *interrupt;
    void (*announce)(const char *commit); /* that it is about to be built */
};

/* Makes the directory, and keeps other bisections out of it until this process ends. */
int builds_open(const struct builds *builds, struct error *err);

/*
 * Gives the level that runs have for a commit. The error is ERROR_REFUSED if it is the commit that
 * does not build, and ERROR_BUSY after an interrupt.
 */
int builds_get(const struct builds *builds, const char *commit, const char **level,
               struct error *err);
