/* The end of the page, which needs no scripts: commands that repeat its runs anywhere. */
#pragma once

#include "controller/model/report.h"

void repeat_put(const struct report *report, struct text *out);
