#include "controller/output/html/causes.h"

#include <math.h>

#include "controller/output/html/pack.h"
#include "controller/output/text/causes.h"
#include "controller/output/text/effects.h"
#include "controller/output/text/sentences.h"

/* Stacks with less of the time than this are taken together, to keep the file small. */
#define TRIFLE 0.001

/* Each is its functions, and its time on each side. */
static json_t *stacks_of(struct stack_changes changes, double total)
{
    const struct profile *profile = changes.profile;
    json_t *stacks = json_array();
    double rest[2] = {0};

    for (size_t i = 0; profile && i < profile->stacks.count; i++) {
        double before = states_sum(changes.before[i]), after = states_sum(changes.after[i]);

        if (fmax(before, after) >= TRIFLE * total) {
            json_array_append_new(
                stacks, json_pack("[off]", json_text(profile->stacks.list[i].text), before, after));
        } else if (!profile->stacks.list[i].is_helpers) {
            rest[0] += before;
            rest[1] += after;
        }
    }
    if (rest[0] > 0 || rest[1] > 0)
        json_array_append_new(stacks, json_pack("[sff]", OTHER_FRAME, rest[0], rest[1]));
    return stacks;
}

/* With no `unit`, its times are shares. */
static void add_cause(json_t *rows, const char *subject, const char *unit, const char *baseline,
                      const char *level, const char *culprit, json_t *stacks)
{
    if (!json_array_size(stacks))
        json_decref(stacks);
    else
        ADD_ROW(rows, STRING("subject", subject), STRING("unit", unit),
                STRING("baseline", baseline), STRING("level", level), STRING("culprit", culprit),
                VALUE("stacks", stacks));
}

json_t *causes_for_page(const struct report *report)
{
    json_t *rows = json_array();
    struct arena arena = {0};

    FOR_EACH (cause, report->causes) {
        const struct pair *pair = cause->effect->pair;

        if (cause_is_known(cause))
            add_cause(rows, effect_spell_subject(cause->effect, report->effects, &arena),
                      cause_spell_unit(cause, &arena), spell_side(pair, &pair->baseline, &arena),
                      spell_side(pair, &pair->other, &arena), cause->culprit.name,
                      stacks_of(cause->stacks, fmax(cause->total.before, cause->total.after)));
    }
    FOR_EACH (cause, report->stall_causes)
        if (cause->has_rest)
            add_cause(rows,
                      arena_printf(&arena,
                                   *cause->variant ? "The stalls of %s (%s)" : "The stalls of %s%s",
                                   cause->job, cause->variant),
                      NULL, "outside them", "in the stalls", cause->culprit.name,
                      stacks_of(cause->stacks, 1));
    arena_free(&arena);
    return rows;
}
