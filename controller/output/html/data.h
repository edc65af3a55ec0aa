/* What the page's scripts draw, as page/model.js reads it. */
#pragma once

#include "common/json.h"
#include "controller/model/report.h"

json_t *page_data(const struct report *report, bool leads_with_stalls);
