/* Results against absolute bounds. docs/results.md gives the reasoning. */
#pragma once

#include "controller/model/comparison.h"

/* Each level of `factor` is judged apart. The pool of --against is not judged. */
struct checks checks_make(const struct dataset *dataset, struct requirements requirements,
                          struct factor factor, struct arena *arena);
