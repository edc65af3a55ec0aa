/* One run against a pool of others. */
#pragma once

#include "controller/model/dataset.h"

/*
 * Gives every run but the `judged` one the level `pool`. Of their results it keeps those that have
 * a counterpart in that run, so that other plans, other machines and old failures decide nothing.
 */
void pool_form(struct dataset *dataset, int64_t judged, const char *pool);
