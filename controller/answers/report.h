/* The data of a report, as controller/output/page/model.js reads it. */
#pragma once

#include "controller/answers/judgement.h"

/* The caller owns it; NULL on failure. */
json_t *report_gather(const struct judgement *judgement, struct store *store, const char *runs,
                      struct error *err);
