/* What makes two cases the same work, and what ties two groups to one file. */
#pragma once

#include "controller/plan/plan.h"

/* History is matched by the key, so what is hashed, and how, can never change. */
void identity_set_key(struct plan_case *which);

/* For the cases of one variant. A chain's number is `first` plus the place of its first case. */
void identity_set_chains(struct plan_case *cases, size_t count, uint32_t first);
