/*
 * What makes a job valid. The controller applies these rules as it reads a plan, so that it can
 * name the line. The agent trusts no controller to have done so, and applies them again to every
 * case: the rest of the agent relies on that.
 */
#pragma once

#include "proto/job.h"
#include "proto/job_bounds.h"

/* A rule about how options combine. It may assume that each option is within its bounds. */
struct job_rule {
    bool (*is_broken)(const Iolab__Job *job);
    const char *options; /* the first of these that a plan sets is the line to blame */
    const char *message;
};

/* The further rules for a job with like_fio. The list ends with a row that is zeroed. */
extern const struct job_rule like_fio_rules[];

/* Of the jobs of one case so far. */
struct case_totals {
    uint64_t threads, files, files_in_sets;
};

/* Adds a job to the totals. Returns the first rule that it breaks, like_fio's aside; or NULL. */
const struct job_rule *job_broken_rule(const Iolab__Job *job, struct case_totals *totals);

/* Checks all of that, for a case that came from a peer. It may be NULL. */
int case_validate(const Iolab__Case *workload, struct error *err);

/* Of a case that is valid. */
size_t case_thread_count(const Iolab__Case *workload);
