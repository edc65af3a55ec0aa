/* The sweep that some reports of fio's amount to. */
#pragma once

#include "controller/row.h"

/*
 * Gives each trial of the reports, and each job, its `levels` and `variant`. A job's axes are the
 * options that differ between the jobs of its name. Those of a job beside it are called JOB.OPTION.
 */
void fio_variants_find(const json_t *reports);
