/* What like_fio means for a plan: fio's defaults, fio's reading of sizes, and what is refused. */
#pragma once

#include "controller/plan/draft.h"
#include "controller/plan/plan.h"

/* None of these touches a job without like_fio. */

/* Gives it the values that fio would read from what was written. */
void like_fio_reread(struct plan_job *job);

/* Gives it fio's default for each option that it leaves unset, where iolab's is another. */
void like_fio_imply(const struct draft_job *written, struct plan_job *job,
                    const Iolab__Job *message);

/* Adds a fault to the draft for each setting that cannot be obeyed as fio does. */
int like_fio_check(const struct plan *plan, struct draft *draft, struct error *err);
