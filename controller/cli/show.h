/* What show prints, which the end of a run prints too. */
#pragma once

#include "controller/cli/study.h"

/* The study has been gathered, with summary_request. `summary` becomes that of the last run. */
int show_results(struct study *study, struct summary *summary, struct error *err);
