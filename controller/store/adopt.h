/* Storing fio's results as a run. Call these within a transaction. */
#pragma once

#include "controller/store/store.h"

struct adoption {
    const json_t *reports; /* of fio/report.h, with their variants; each is a round */
    const char *machine;   /* of the trials that name none */
    const char *lab, *command;
    const json_t *labels;
};

/* The run that a report has been stored in; 0 if it has not, or -1. */
int64_t adopt_find(struct store *store, const json_t *report, struct error *err);

/* Returns the new run's number, or -1. */
int64_t adopt_reports(struct store *store, const struct adoption *adoption, struct error *err);
