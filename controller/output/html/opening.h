/* The top of the page, which needs no scripts: question, workload, answer, cause and warnings. */
#pragma once

#include "controller/output/text/account.h"

#define EFFECTS_IN_OPENING 8

/* The question, or for several plans what the runs are. */
const char *opening_title(const struct report *report, struct arena *arena);

void opening_put_header(const struct report *report, struct text *out);
void opening_put(const struct report *report, const struct account *account, struct text *out);
