/* What the files of the store share among themselves. */
#pragma once

#include <sqlite3.h>

#include "controller/model/datum.h"
#include "controller/model/import.h"
#include "controller/model/metric.h"
#include "controller/store/store.h"
#include "proto/histogram.h"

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

/* The statements of sql/ are run by name. A parameter that has no argument is NULL. */
struct arguments {
    const struct datum *list;
    size_t count;
};

#define ARGS(...) \
    ((struct arguments){(struct datum[]){__VA_ARGS__}, COUNT_OF(((struct datum[]){__VA_ARGS__}))})
#define NO_ARGS ((struct arguments){NULL, 0})

int store_execute(struct store *store, const char *name, struct arguments arguments,
                  struct error *err);

/* The same, and returns the id of the row that it inserted; or -1. */
int64_t store_insert(struct store *store, const char *name, struct arguments arguments,
                     struct error *err);

/* The first column of the first row; 0 if there is none, or -1. */
int64_t store_integer(struct store *store, const char *name, struct arguments arguments,
                      struct error *err);

/* A statement that is being read. If anything fails, rows_next is false and rows_end says so. */
struct rows {
    struct store *store;
    sqlite3_stmt *statement;
    int code;
    struct error *err;
};

struct rows store_select(struct store *store, const char *name, struct arguments arguments,
                         struct error *err);
bool rows_next(struct rows *rows);
int rows_end(struct rows *rows);

/* Of the current row. A column that the statement does not have is a bug, and aborts. */
int rows_column(const struct rows *rows, const char *name);
int64_t rows_integer(const struct rows *rows, const char *name);
const char *rows_peek(const struct rows *rows, const char *name); /* until the next row */
const char *rows_text(const struct rows *rows, const char *name, struct arena *arena);

/* From the columns `status`; and from those of the statement list_jobs. */
enum trial_status rows_trial_status(const struct rows *rows);
struct job rows_job(const struct rows *rows, struct arena *arena);
struct run_case rows_case(const struct rows *rows, struct arena *arena);

/* What is kept as JSON, in a column or for json_each(). */
struct properties decode_properties(const char *json, struct arena *arena);
struct placement decode_placement(const char *json, struct arena *arena);
struct inquiry decode_inquiry(const char *json, struct arena *arena);
struct datum encode_inquiry(struct inquiry inquiry, struct arena *arena);
struct datum encode_properties(struct properties properties, struct arena *arena);
struct datum encode_placement(struct placement placement, struct arena *arena);
struct datum encode_captures(struct captures captures, struct arena *arena); /* null for none */
struct datum encode_words(struct words words, struct arena *arena);
struct datum encode_ids(struct ids runs, struct arena *arena);

/* Both within a transaction. The first inserts a run's cases and warnings. */
int store_insert_design(struct store *store, const struct run *run, struct error *err);

int store_insert_events(struct store *store, int64_t run_id, struct events events,
                        struct error *err);

/* Its budget, its stacks, and what its threads were doing in its stalls. */
int store_insert_time(struct store *store, int64_t trial_id, size_t position,
                      const Iolab__JobResult *job, struct error *err);

struct histogram_owner {
    int64_t trial_id;
    size_t job;
    const char *direction;
    bool is_service;
};

/* They take least room in ascending order. */
int store_insert_buckets(struct store *store, struct histogram_owner owner,
                         const struct bucket *buckets, size_t count, struct error *err);
int store_insert_counters(struct store *store, int64_t trial_id, const Iolab__Result *result,
                          struct error *err);

/* A row of the view `histograms`. */
void store_add_bucket(struct histogram *histogram, int64_t low, int64_t high, int64_t count);

int store_add_incoming(struct store *store, struct error *err);

int store_migrate(struct store *store, bool may_create, struct error *err);

/* Returns an SQLite status. */
int store_add_functions(sqlite3 *db);
