/*
 * The results database. The other headers here take the model to it, and bring it back: SQL and
 * JSON go no further than this directory. What is read lives in the arena that is given.
 */
#pragma once

#include "controller/model/run.h"

struct store;

enum store_mode {
    STORE_READ,  /* the file must exist */
    STORE_WRITE, /* it is made if it does not */
    STORE_COPY,  /* the file is left as it is, and a temporary copy is opened */
};

/* Brings an older database up to date. Refuses, unchanged, a newer one or another program's. */
struct store *store_open(const char *path, enum store_mode mode, struct error *err);
void store_close(struct store *store);

/*
 * Has the file give back its free pages, now and at every later commit. Only a file of the first
 * version does not do so already, and it is rewritten, which takes room for two more copies.
 */
int store_shrink(struct store *store, struct error *err);

#define STORE_PATIENCE_MS 60000 /* at first */

/* How long to wait for another process before failing with ERROR_BUSY. */
void store_set_patience(struct store *store, int milliseconds);

/* Commits what `work` does, or if anything fails, none of it. */
int store_transaction(struct store *store, int (*work)(void *context, struct error *err),
                      void *context, struct error *err);

/* Has `work` read the database as it is at one instant. */
int store_snapshot(struct store *store, int (*work)(void *context, struct error *err),
                   void *context, struct error *err);
