/* Each history of a question, as a row. */
#pragma once

#include "controller/answers/question.h"

/*
 * An array that the caller owns. A row has machine, target, job, direction, variant, case_key and
 * metric; `runs` and `values`, oldest first; and `changes`, whose rows are history's JSON.
 */
json_t *trends_describe(const struct question *question);
