#include "controller/output/html/causes.h"

#include <math.h>

#include "common/json.h"
#include "controller/output/text/causes.h"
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
static void add_cause(json_t *rows, const char *finding, const char *unit, const char *baseline,
                      const char *level, const char *culprit, json_t *stacks)
{
    json_array_append_new(rows, json_pack("{so so so so so so}", "finding", json_text(finding),
                                          "unit", json_text(unit), "baseline", json_text(baseline),
                                          "level", json_text(level), "culprit", json_text(culprit),
                                          "stacks", stacks));
}

json_t *causes_for_page(const struct report *report)
{
    json_t *rows = json_array();
    struct arena arena = {0};

    FOR_EACH (cause, report->causes) {
        const struct pair *pair = cause->effect->pair;

        if (cause_is_known(cause))
            add_cause(rows, cause_sentence(cause, report->effects, &arena),
                      cause_spell_unit(cause, &arena), spell_side(pair, &pair->baseline, &arena),
                      spell_side(pair, &pair->other, &arena), cause->culprit.name,
                      stacks_of(cause->stacks, fmax(cause->total.before, cause->total.after)));
    }
    FOR_EACH (cause, report->stall_causes)
        add_cause(rows, stall_cause_sentence(cause, &arena), NULL, "outside them", "in the stalls",
                  cause->culprit.name,
                  cause->has_rest ? stacks_of(cause->stacks, 1) : json_array());
    arena_free(&arena);
    return rows;
}
