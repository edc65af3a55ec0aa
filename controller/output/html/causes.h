/* The causes that have stacks, as page/flames.js reads them. */
#pragma once

#include "common/json.h"
#include "controller/model/report.h"

json_t *causes_for_page(const struct report *report);
