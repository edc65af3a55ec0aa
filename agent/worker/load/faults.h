/* What becomes of an operation that failed: it ends the trial, unless the job is to go on. */
#pragma once

#include "agent/engines/engine.h"

/* The errors that the job has continued after. */
struct faults {
    uint64_t count;
    int code; /* of the first: an errno value, which for verify is EILSEQ */
};

/* Each returns 0 if the job goes on. */
int faults_of_request(struct faults *faults, const Iolab__Job *job, const struct request *request,
                      const char *path, struct error *err);
int faults_of_verify(struct faults *faults, const Iolab__Job *job);
