/* A report as one HTML file: the files of page/, Chart.js, and the data that they draw. */
#pragma once

#include "controller/model/report.h"

void page_write(const struct report *report, struct text *out);
