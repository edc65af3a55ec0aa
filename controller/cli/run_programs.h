/* Which programs a run's own agents may execute. A plan or a stored run can never add to them. */
#pragma once

#include "controller/cli/run.h"

/*
 * Finds the file of each program that the plan has, and fails unless the user has vouched for it:
 * by naming it on this command line, with --allow-program, or in the run that is being repeated.
 * `before` is that run's placement. The grants go in the run's new one, each as NAME=PATH.
 */
int run_grant_programs(struct running *own, const struct placement *before, struct error *err);

/* Warns if a lab's machine, by its facts, has another build than the file that was typed. */
void run_check_programs(const struct running *own, const char *machine,
                        const Iolab__Opened *opened);
