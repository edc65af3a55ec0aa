#include "controller/plan/params.h"

#include <string.h>

/* These belong to the run or to the grouping, and are stored there. */
static bool is_parameter(const struct option *option)
{
    return !option->stands_for && !(option->traits & NO_SWEEP);
}

json_t *params_effective(const struct plan_job *job)
{
    bool sizes_vary = plan_job_value(job, "bsrange") || plan_job_value(job, "bssplit");
    struct machine_sizes none = {0};
    json_t *params = json_object();
    struct arena arena = {0};

    for (size_t slot = 0; slot < option_count; slot++) {
        const struct option *option = &options[slot];
        const struct value *value = job->values[slot];
        struct value fallback;
        struct error err;
        const char *note;

        if (!is_parameter(option) || (sizes_vary && !strcmp(option->name, "bs")))
            continue;
        if (!value && option->fallback &&
            !value_read(option, option->fallback, &none, &arena, &fallback, &note, &err))
            value = &fallback;
        if (value)
            json_object_set_new(params, option->name,
                                value->is_number ? json_integer((json_int_t)value->number)
                                                 : json_string(value->text));
    }
    arena_free(&arena);
    return params;
}

json_t *params_written(const struct plan_job *job)
{
    json_t *params = json_object();

    for (size_t slot = 0; slot < option_count; slot++)
        if (job->values[slot] && is_parameter(&options[slot]))
            json_object_set_new(params, options[slot].name, json_string(job->values[slot]->text));
    return params;
}

char *params_summary(const struct plan_job *job, const json_t *omitted, struct arena *arena)
{
    struct text summary = {0};

    for (size_t slot = 0; slot < option_count; slot++)
        if (job->values[slot] && is_parameter(&options[slot]) &&
            !json_object_get(omitted, options[slot].name))
            text_printf(&summary, "%s%s=%s", summary.length ? " " : "", options[slot].name,
                        job->values[slot]->text);
    return text_finish(&summary, arena);
}

json_t *params_levels(const struct plan *plan, const struct plan_case *which,
                      const struct plan_job *job)
{
    json_t *levels = json_object();

    for (size_t a = 0; a < plan->axis_count; a++)
        if (!job || job->axis_names[a])
            json_object_set_new(levels, job ? job->axis_names[a] : plan->axes[a]->name,
                                json_string(plan->axes[a]->levels[which->levels[a]]));
    return levels;
}
