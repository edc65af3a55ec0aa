/* The user's repository, which is only ever read, and checkouts of it elsewhere. */
#pragma once

#include "controller/model/bisection.h"

struct git {
    const char *program;
    const char *repository; /* its .git directory */
    struct arena *arena;    /* for all that these return */
};

/* Finds the repository of the current directory. */
int git_open(struct git *git, struct arena *arena, struct error *err);

/* Each returns NULL on failure. The first gives a commit's whole hash. */
const char *git_resolve(const struct git *git, const char *revision, struct error *err);
const char *git_title(const struct git *git, const char *commit, struct error *err);

/* Fails unless good is an ancestor of bad. */
int git_check_ends(const struct git *git, struct step ends, struct error *err);

/* As search_hooks has it. */
int git_choose(const struct git *git, const struct bisection *so_far, const char **commit,
               size_t *left, struct error *err);

/*
 * Makes the directory a clone that shares the repository's objects, unless it is one. What has been
 * built there stays.
 */
int git_check_out(const struct git *git, const char *commit, const char *directory,
                  struct error *err);
