/* What the files of the store share among themselves. */
#pragma once

#include <sqlite3.h>

#include "controller/store/store.h"

struct prepared {
    const char *name;
    sqlite3_stmt *statement;
};

/* What the table `incoming` yields: the row that `rows` is at, and the rest. */
struct incoming {
    sqlite3_stmt *rows;
    int code; /* of its latest step */
};

struct store {
    sqlite3 *db;
    char *path;
    struct arena arena;
    struct prepared *prepared;
    size_t prepared_count;
    bool in_user_query;
    struct incoming *incoming;      /* NULL until store_add_incoming */
    const struct error *why_copied; /* if the file could not be upgraded, and `db` is a copy */
    int claim_fd;                   /* -1 until claim.c needs it */
};

/* Describes the connection's latest error, and returns -1. ERROR_REFUSED is the system's doing. */
int store_failure(const struct store *store, struct error *err);

int store_check_writable(const struct store *store, struct error *err);

/* Whether a file is marked as an export. It is only looked at. */
bool store_is_export(const char *path);

/*
 * An empty database that lives in a file with no name, beside `path`, and so is gone however the
 * process ends. The caller reads it through *fd, and closes that after the store.
 */
struct store *store_open_nameless(const char *path, int *fd, struct error *err);

/* A named statement, ready to step; or NULL. The caller resets it. */
sqlite3_stmt *store_statement(struct store *store, const char *name, struct arguments arguments,
                              struct error *err);

/* Resets a statement whose last step returned `code`, and fails unless that was its end. */
int store_finish(const struct store *store, sqlite3_stmt *statement, int code, struct error *err);

/* Steps a statement to its end, and resets it. */
int store_visit(const struct store *store, sqlite3_stmt *statement,
                const struct row_visitor *visitor, struct error *err);

int store_add_incoming(struct store *store, struct error *err);

int store_migrate(struct store *store, bool may_create, struct error *err);

/* Returns an SQLite status. */
int store_add_functions(sqlite3 *db);
