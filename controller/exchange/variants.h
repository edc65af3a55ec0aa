/* The sweep that the cases of an imported run amount to. */
#pragma once

#include "controller/model/run.h"

/*
 * Gives each case and each job its `levels` and `variant`. A job's axes are the options that differ
 * between the jobs of its name. It also has those of the other jobs of its case, as JOB.OPTION.
 */
void variants_infer(struct run *run, struct arena *arena);
