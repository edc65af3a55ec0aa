#include "controller/plan/run_options.h"

#include <string.h>

#include "controller/model/looks.h"

#define ROUNDS_OF_A_SWEEP 8

/* *found is NULL if no job sets it. */
static int find(const struct draft *draft, const char *option, const struct setting **found,
                struct error *err)
{
    *found = NULL;
    for (size_t i = 0; i < draft->job_count; i++) {
        const struct setting *setting = draft->jobs[i]->settings[option_slot(option)];

        *found = *found ? *found : setting;
        if (setting && strcmp(setting->levels->text, (*found)->levels->text) != 0)
            return fail(err, "%s: %s holds for the whole plan, and %s sets it to %s; keep one",
                        setting->place, option, (*found)->place, (*found)->levels->text);
    }
    return 0;
}

static int read_length(struct plan *plan, struct draft *draft, struct error *err)
{
    const struct setting *repeat, *budget;

    if (find(draft, "repeat", &repeat, err) || find(draft, "budget", &budget, err))
        return -1;
    plan->has_repeat = repeat != NULL;
    plan->inquiry.is_auto = repeat ? !repeat->levels->value.number : budget != NULL;
    plan->inquiry.budget = budget ? budget->levels->value.number : DEFAULT_BUDGET;
    plan->rounds = plan->inquiry.is_auto ? FIRST_LOOK
                   : repeat              ? (unsigned)repeat->levels->value.number
                   : plan->axis_count    ? ROUNDS_OF_A_SWEEP
                                         : 1;
    /* A flag that fixes the length is meant to overrule the plan's budget. */
    if (budget && !plan->inquiry.is_auto && (budget->overrides || !repeat->overrides))
        return fail(err,
                    "%s: a budget is for repeat=auto, and %s fixes the rounds at %u; drop one, or "
                    "add --repeat=auto",
                    budget->place, repeat->place, plan->rounds);
    return 0;
}

int run_options_read(struct plan *plan, struct draft *draft, struct error *err)
{
    const struct setting *schedule, *metric, *by, *baseline, *block;
    struct inquiry *inquiry = &plan->inquiry;

    if (read_length(plan, draft, err) || find(draft, "schedule", &schedule, err) ||
        find(draft, "metric", &metric, err) || find(draft, "by", &by, err) ||
        find(draft, "baseline", &baseline, err) || find(draft, "block_rounds", &block, err))
        return -1;
    plan->schedule = schedule ? (enum schedule)schedule->levels->value.number : SCHEDULE_TOGETHER;
    inquiry->question = draft->description;
    inquiry->by = by ? by->levels->text : NULL;
    inquiry->baseline = baseline ? baseline->levels->text : NULL;
    plan->block_rounds = block ? (unsigned)block->levels->value.number : 0;
    inquiry->is_builtin = draft->is_builtin;
    if (metric)
        *ARENA_PUSH(&plan->arena, inquiry->metrics.list, inquiry->metrics.count) =
            metric->levels->text;
    return 0;
}
