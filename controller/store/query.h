/* Rows as SQL gives them, for printing as they are. */
#pragma once

#include "controller/model/datum.h"
#include "controller/store/store.h"

struct row_visitor {
    void (*visit)(void *context, struct query_row row); /* the row lasts until it returns */
    void *context;
};

/* Runs one statement that the user wrote. It can change nothing, and open no other file. */
int query_run(struct store *store, const char *sql, struct row_visitor visitor, struct error *err);

/* The view `results`. */
int query_results(struct store *store, struct ids runs, struct row_visitor visitor,
                  struct error *err);
