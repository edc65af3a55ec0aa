/* The results database, once it is open: running the named statements of controller/store/sql. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "controller/row.h"
#include "proto/alloc.h"

struct store;

#define STORE_PATIENCE_MS 60000 /* at first */

/* How long to wait for another process before failing with ERROR_BUSY. */
void store_set_patience(struct store *store, int milliseconds);

struct argument {
    enum {
        ARGUMENT_NULL,
        ARGUMENT_INTEGER,
        ARGUMENT_REAL,
        ARGUMENT_TEXT
    } kind;
    int64_t integer;
    double real;
    const char *text;
};

struct arguments {
    const struct argument *list;
    size_t count;
};

#define SQL_NULL ((struct argument){ARGUMENT_NULL, 0, 0, NULL})
#define SQL_INT(value) ((struct argument){ARGUMENT_INTEGER, (int64_t)(value), 0, NULL})
#define SQL_REAL(value) ((struct argument){ARGUMENT_REAL, 0, (value), NULL})
#define SQL_TEXT(value) ((struct argument){ARGUMENT_TEXT, 0, 0, (value)}) /* NULL is NULL */
#define ARGS(...)                                         \
    ((struct arguments){(struct argument[]){__VA_ARGS__}, \
                        COUNT_OF(((struct argument[]){__VA_ARGS__}))})
#define NO_ARGS ((struct arguments){NULL, 0})

/* Parameters for which there is no argument are NULL. */
int store_execute(struct store *store, const char *name, struct arguments arguments,
                  struct error *err);

/* The same, and returns the id of the row that it inserted. */
int64_t store_insert(struct store *store, const char *name, struct arguments arguments,
                     struct error *err);

/* The first column of the first row; 0 if there is none, or -1. */
int64_t store_integer(struct store *store, const char *name, struct arguments arguments,
                      struct error *err);

/*
 * A row is an object with a key for each column, in order. It is freed after the visit. In a named
 * statement, the columns that hold JSON (see rows.c) come as objects.
 */
struct row_visitor {
    void (*columns)(void *context, json_t *names); /* optional; called even if there is no row */
    void (*row)(void *context, json_t *row);
    void *context;
};

int store_query(struct store *store, const char *name, struct arguments arguments,
                const struct row_visitor *visitor, struct error *err);

/* All the rows, as an array that the caller owns; or NULL. */
json_t *store_rows(struct store *store, const char *name, struct arguments arguments,
                   struct error *err);

/* Runs one statement that the user wrote. It can change nothing, and open no other file. */
int store_query_text(struct store *store, const char *sql, const struct row_visitor *visitor,
                     struct error *err);

/* Commits what `work` does, or if anything fails, none of it. */
int store_transaction(struct store *store, int (*work)(void *context, struct error *err),
                      void *context, struct error *err);

/* Has `work` read the database as it is at one instant. */
int store_snapshot(struct store *store, int (*work)(void *context, struct error *err),
                   void *context, struct error *err);
