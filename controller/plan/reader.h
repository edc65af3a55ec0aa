/* Reads a job file into a draft, however an editor may have saved it. */
#pragma once

#include "controller/plan/draft.h"

#define MAX_PLAN_BYTES (1u << 20) /* with all that it includes */
#define MAX_INCLUDE_DEPTH 8

/* Both append the plan's text to `whole`, in UTF-8 and with included files in their places. */
int reader_read_file(struct draft *draft, const char *path, struct text *whole, struct error *err);
int reader_read_text(struct draft *draft, const char *name, const char *bytes, size_t size,
                     struct text *whole, struct error *err);
