#include "controller/output/text/account.h"

#include "controller/output/text/causes.h"
#include "controller/output/text/effects.h"
#include "controller/output/text/findings.h"
#include "controller/output/text/headlines.h"
#include "controller/output/text/sentences.h"

static void add(struct words *said, const char *sentence, struct arena *arena)
{
    if (sentence)
        *ARENA_PUSH(arena, said->list, said->count) = sentence;
}

static bool any_differs(const struct effects *effects)
{
    FOR_EACH (effect, *effects)
        if (verdict_is_difference(effect->answer.verdict))
            return true;
    return false;
}

/* They do if they are what was asked about, or if nothing is compared. */
static bool leads_with_stalls(const struct report *report)
{
    const struct summary *summary = report->summary;

    if (summary->results.count && metric_is_of_stalls(report->dataset->metrics))
        return true;
    return summary->stalls.count && !report->effects->count;
}

/* A figure's sentence names no run, so it would be ambiguous where runs are compared. */
static bool needs_figures(const struct report *report)
{
    return !report->effects->count ||
           (report->provenance.runs.count == 1 && !any_differs(report->effects));
}

struct account account_make(const struct report *report, size_t most_effects, struct arena *arena)
{
    const struct summary *summary = report->summary;
    struct words findings = findings_spell(summary, arena);
    struct account account = {.effects = effects_rank(report->effects,
                                                      report_latest_run(report)->inquiry.question,
                                                      most_effects, arena),
                              .leads_with_stalls = leads_with_stalls(report)};

    if (account.leads_with_stalls || summary->stalls.count)
        add(account.leads_with_stalls ? &account.before : &account.after,
            headlines_of_stalls(summary, !report->stall_causes.count, arena), arena);
    FOR_EACH (finding, findings)
        add(&account.before, *finding, arena);
    if (needs_figures(report))
        headlines_of_results(&account.after, summary->results, arena);
    add(&account.after, headlines_of_gaps(summary, arena), arena);
    if (!summary->results.count && summary->troubles.count)
        add(&account.after, summary->troubles.list->ending.error, arena);
    return account;
}

const char *account_spell_scope(const struct report *report, struct arena *arena)
{
    struct text out = {0};
    size_t trials = 0;

    FOR_EACH (one, report->provenance.runs)
        trials += one->trials;
    if (report->conditions.count)
        text_printf(&out, "This covers only what matches --where %s: %zu of the %s %zu trials.",
                    spell_list(report->conditions, " --where ", arena), report->summary->trials,
                    report->provenance.runs.count > 1 ? "runs'" : "run's", trials);
    if (report->dataset->parts)
        text_join(&out, " ", "Its figures are totals of the machines that ran together.");
    return out.length ? text_finish(&out, arena) : NULL;
}

static void add_stall_causes(struct words *said, const struct report *report, struct arena *arena)
{
    FOR_EACH (cause, report->stall_causes)
        add(said, stall_cause_sentence(cause, arena), arena);
}

struct words account_spell_causes(const struct report *report, struct arena *arena)
{
    struct words said = {0};
    size_t told = 0;

    if (leads_with_stalls(report))
        add_stall_causes(&said, report, arena);
    FOR_EACH (cause, report->causes) {
        if (!cause_is_known(cause) || !verdict_is_difference(cause->effect->answer.verdict))
            continue;
        add(&said, cause_sentence(cause, report->effects, arena), arena);
        if (!told++ && cause->culprit.name)
            add(&said, culprit_spell_details(cause, arena), arena);
    }
    if (!leads_with_stalls(report))
        add_stall_causes(&said, report, arena);
    return said;
}
