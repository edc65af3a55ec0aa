/* The periods of a run that itself boots its machines, or changes their settings. */
#pragma once

#include "controller/model/dataset.h"

/*
 * Such a run's cases differ in their facts by design, and took turns all the same, so they are
 * given periods in common. A run that boots has just one on each machine, since its blocks allow
 * for the boots; each batch then has the facts of its first.
 */
void periods_join(struct dataset *dataset);
