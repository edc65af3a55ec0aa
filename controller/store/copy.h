/*
 * Exports. One is a database like any other, with only some runs in it. Runs are matched by their
 * UUIDs, and get new numbers.
 */
#pragma once

#include "controller/store/store.h"

/* It replaces no file but an empty one, or an earlier export. */
int copy_export(struct store *store, struct ids runs, const char *path, struct error *err);

/* Whether a file that begins with these bytes can be one. */
bool copy_looks_like_export(const char *bytes, size_t size);

struct arrival {
    const char *lab;          /* this one. The machines of any other are called NAME@LAB */
    const char *machine;      /* unless they are said to be this one of ours */
    struct properties labels; /* to add */
    void (*note)(void *context, int64_t run_id, bool is_new); /* is told of each run in the file */
    void *context;
};

/* Copies in the runs that are not there yet. Call it within a transaction. */
int copy_import(struct store *store, const char *path, const struct arrival *arrival,
                struct error *err);
