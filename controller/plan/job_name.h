/* To fio, a job's name is also where its files go, if it has no filename. */
#pragma once

#include "controller/plan/draft.h"
#include "controller/plan/plan.h"

/* Gives a job that is named for a device its filename, and one named for a path its directory. */
int job_name_imply_place(const struct draft_job *written, struct plan_job *job,
                         const Iolab__Job *message, struct arena *arena, struct error *err);

/* Whether a path stands for a device: by its look, since it may be another machine's. */
bool path_is_device(const char *path);
