/* The flag --require: a metric, a relation, and a bound in the metric's units. */
#pragma once

#include "controller/cli/question.h"

/* Adds their metrics to the dataset's, so call it before that is gathered. */
int require_read(struct question *question, struct requirements *requirements, struct error *err);
