/* What the files of the store share among themselves. */
#pragma once

#include <sqlite3.h>

#include "controller/store/store.h"

struct prepared {
    const char *name;
    sqlite3_stmt *statement;
};

struct store {
    sqlite3 *db;
    char *path;
    struct arena arena;
    struct prepared *prepared;
    size_t prepared_count;
    bool in_user_query;
    int claim_fd; /* -1 until claim.c needs it */
};

/* Describes the connection's latest error, and returns -1. */
int store_failure(const struct store *store, struct error *err);

/* A named statement, ready to step; or NULL. The caller resets it. */
sqlite3_stmt *store_statement(struct store *store, const char *name, struct arguments arguments,
                              struct error *err);

/* Resets a statement whose last step returned `code`, and fails unless that was its end. */
int store_finish(const struct store *store, sqlite3_stmt *statement, int code, struct error *err);

/* Steps a statement to its end, and resets it. */
int store_visit(const struct store *store, sqlite3_stmt *statement,
                const struct row_visitor *visitor, struct error *err);

int store_migrate(struct store *store, bool may_create, struct error *err);

/* Returns an SQLite status. */
int store_add_functions(sqlite3 *db);
