/* A report as one HTML file: the files of page/, Chart.js, and the data that they draw. */
#pragma once

#include "common/json.h"
#include "controller/model/summary.h"

/* Its title and findings are also put in as text, for a viewer that runs no scripts. */
void page_write(const struct report *report, struct text *out);

/* The data, as page/model.js reads it. */
json_t *page_data(const struct report *report, const char *title, struct words findings);
