/*
 * Which global options reached a job. fio lists those of every [global] section as one, although a
 * job inherits only from the sections above it. So the job's figures have to decide.
 */
#pragma once

#include "controller/fio/documents.h"

#define FIO_UNKNOWN "unknown" /* the value of an option that nothing decides */

struct fio_evidence {
    const json_t *entry;   /* of the job's first thread */
    const json_t *results; /* of figures.h */
    size_t entry_count;
    bool is_last_job;
};

/* Corrects `written`, the job's options with all the globals. Lists in `changed` those it did. */
void fio_globals_correct(json_t *written, const struct fio_document *document,
                         const struct fio_evidence *evidence, struct text *changed);
