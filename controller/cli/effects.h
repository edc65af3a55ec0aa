/* What effects prints, which a run also looks at as it goes, and ends with. */
#pragma once

#include "controller/cli/study.h"
#include "controller/model/effect.h"

/*
 * The study's pairs must have been made; odd cases are found only if it has compared them too. With
 * nothing to compare, the one question is whether the figures are known to within the margin.
 */
struct effects effects_of_study(struct study *study, bool is_gate);
