/* Causes and their stacks, as page/flames.js reads them. */
#pragma once

#include "common/json.h"
#include "controller/model/summary.h"

json_t *causes_for_page(const struct report *report);
