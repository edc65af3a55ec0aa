/* The options of a job that runs someone's program. */
#pragma once

#include "controller/plan/draft.h"
#include "controller/plan/plan.h"

extern const struct value_type program_type, arguments_type, param_type, capture_type;

/* What an option would need to have any effect on this job, as far as programs go; or NULL. */
const char *program_option_needs(const struct option *option, const struct plan_job *job,
                                 const Iolab__Job *message);

/* Refuses a {NAME} that has no param.NAME. */
int program_check(const struct draft_job *written, const struct plan_job *job, struct error *err);

/* Sets the message's program and arguments, once it has all its other fields. */
int program_encode(const struct plan_job *job, const struct machine_sizes *machine,
                   Iolab__Job *message, struct arena *arena, struct error *err);
