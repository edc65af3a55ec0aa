#include "controller/output/text/mail.h"

#include "common/units.h"
#include "controller/model/bisection.h"
#include "controller/output/text/account.h"
#include "controller/output/text/answer.h"
#include "controller/output/text/effects.h"
#include "controller/output/text/setup.h"
#include "controller/output/text/table.h"
#include "controller/output/text/warnings.h"
#include "proto/bounds.h"

#define MOST_ITEMS 4 /* of each part, so that it stays about a page */
#define MOST_EFFECTS 6
#define LONGEST_WORD (MAIL_WIDTH - 3)

struct mail {
    const struct report *report;
    const struct run *run; /* the latest */
    struct text *out;
    struct arena arena;
};

/* A word that no line could hold, such as a path, is given a place to break. */
static char *breakable(const char *prose, struct arena *arena)
{
    struct text safe = {0}, parted = {0};
    size_t length = 0;

    cell_escape_controls(prose, &safe);
    for (const char *at = text_finish(&safe, arena); *at; at++) {
        if (length >= LONGEST_WORD && (*at & 0xc0) != 0x80) {
            text_append(&parted, " ", 1);
            length = 0;
        }
        length = *at == ' ' ? 0 : length + 1;
        text_append(&parted, at, 1);
    }
    return text_finish(&parted, arena);
}

static void put(struct mail *mail, const char *mark, const char *prose)
{
    prose_wrap(breakable(prose, &mail->arena), mark, MAIL_WIDTH + 1, false, mail->out);
}

static void put_part(struct mail *mail, const char *title, struct words items)
{
    if (items.count)
        text_printf(mail->out, "\n%s\n", title);
    for (size_t i = 0; i < MIN(items.count, MOST_ITEMS); i++)
        put(mail, "  ", items.list[i]);
    if (items.count > MOST_ITEMS)
        text_printf(mail->out, "  And %zu more.\n", items.count - MOST_ITEMS);
}

/* A header goes on in lines that begin with a space. */
static void put_subject(struct mail *mail, const char *culprit)
{
    const struct report *report = mail->report;
    struct ranking first =
        effects_rank(report->effects, mail->run->inquiry.question, 1, &mail->arena);
    const char *subject = answer_spell_question(report->dataset, report->effects, &mail->arena);
    struct text folded = {0};

    if (first.count && verdict_is_difference(first.list[0]->answer.verdict))
        subject = arena_printf(&mail->arena, "%s: %s %s %s", mail->run->plan,
                               effect_spell_answer(first.list[0], report->effects, &mail->arena),
                               culprit ? "since" : "with",
                               culprit ? culprit : effect_spell_level(first.list[0], &mail->arena));
    prose_wrap(breakable(arena_printf(&mail->arena, "Subject: %s", subject), &mail->arena), " ",
               MAIL_WIDTH + 1, false, &folded);
    text_printf(mail->out, "%s\n", text_finish(&folded, &mail->arena) + 1);
}

static void put_answer(struct mail *mail)
{
    const struct effects *effects = mail->report->effects;
    struct account account = account_make(mail->report, MOST_EFFECTS, &mail->arena);
    const char *scope = account_spell_scope(mail->report, &mail->arena);

    if (scope)
        put(mail, "", scope);
    FOR_EACH (sentence, account.before)
        put(mail, "", *sentence);
    FOR_EACH (effect, account.effects)
        put(mail, "", effect_sentence(*effect, effects, &mail->arena));
    if (account.effects.count < effects->count)
        put(mail, "", effects_spell_the_rest(effects, account.effects, &mail->arena));
    FOR_EACH (sentence, account.after)
        put(mail, "", *sentence);
}

static void put_command(struct mail *mail)
{
    const char *bisect = properties_get(mail->run->labels, LABEL_OF_COMMAND);
    const char *command =
        bisect ? bisect : setup_spell_command(mail->run, MAIL_WIDTH, &mail->arena);
    const char *targets = setup_spell_targets(mail->report->dataset, mail->run, &mail->arena);

    if (!command)
        return;
    text_printf(mail->out, "\nTo repeat it%s:\n\n",
                bisect                                  ? ", in a clone of the repository"
                : mail->report->dataset->runs.count > 1 ? " (the latest run)"
                                                        : "");
    cell_escape_all_but_lines(command, mail->out);
    text_printf(mail->out, "\n");
    if (targets) {
        text_printf(mail->out, "\n");
        put(mail, "",
            arena_printf(&mail->arena, "It names its disks, so say where yours are: add %s to it.",
                         targets));
    }
}

void mail_write(const struct report *report, struct text *out)
{
    const struct provenance *provenance = &report->provenance;
    struct mail mail = {report, report_latest_run(report), .out = out};
    const char *culprit = properties_get(mail.run->labels, LABEL_OF_CULPRIT);
    const char *commit = culprit ? culprit : properties_get(mail.run->labels, "commit");
    size_t trials = report->summary->tally[TRIAL_OK];

    put_subject(&mail, culprit);
    put_answer(&mail);
    if (commit)
        put_part(&mail,
                 culprit ? "Bisected to this commit, and confirmed against its parent:" : "Commit:",
                 (struct words){&commit, 1});
    put_part(&mail, "Where the time went:", account_spell_causes(report, &mail.arena));
    put_part(&mail, "Workload:", setup_spell_jobs(report->dataset, MOST_ITEMS - 1, &mail.arena));
    put_part(&mail, "Machine:", setup_spell_machines(provenance, &mail.arena));
    put_part(&mail, "Bear in mind:", warnings_spell(report->warnings, &mail.arena));
    put_command(&mail);
    text_printf(out, MAIL_SIGNATURE IOLAB_VERSION ", in %zu trial%s.\n", trials, plural(trials));
    arena_free(&mail.arena);
}
