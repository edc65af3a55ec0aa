/* The typical figures of a report's tables. All of it lives in the arena. */
#pragma once

#include "controller/model/report.h"

/* One for each of the dataset's first `metric_count` metrics; NAN where no trial has it. */
double *typical_figures(const struct dataset *dataset, struct batches batches, size_t metric_count,
                        struct arena *arena);

/* None, unless there are several architectures and one of them has several machines. */
struct arch_results typical_of_arches(const struct dataset *dataset, size_t metric_count,
                                      struct arena *arena);
