#include "controller/plan/roles.h"

#include <string.h>

#include "common/map.h"
#include "proto/job.h"

bool plan_job_is_off(const struct plan_job *job)
{
    const struct value *threads = plan_job_value(job, "numjobs");

    return threads && !threads->per_machine && !threads->number;
}

/* The only other role is the default, which a job keeps no value for. */
static bool is_setup_job(const struct plan_job *job)
{
    return plan_job_value(job, "role") != NULL;
}

enum case_role role_of_case(const struct plan_case *which)
{
    for (size_t i = 0; i < which->job_count; i++)
        if (!plan_job_is_off(&which->jobs[i]))
            return is_setup_job(&which->jobs[i]) ? CASE_SETUP : CASE_MEASURED;
    return CASE_IDLE;
}

static const char *spell_case(const struct plan_case *which, struct arena *arena)
{
    struct text all = {0};

    for (const struct plan_job *job = which->jobs; job < which->jobs + which->job_count; job++)
        for (size_t slot = 0; slot < job->options->count; slot++)
            if (job->values[slot])
                text_printf(&all, "%s %zu=%s\n", job->name, slot, job->values[slot]->text);
    return text_finish(&all, arena);
}

/* Files that are only laid out are for a later group, or else for a later run. */
static void keep_created_files(struct plan_case *which)
{
    for (struct plan_job *job = which->jobs; job < which->jobs + which->job_count; job++)
        if (plan_job_value(job, "create_only") && !plan_job_value(job, "unlink"))
            job->values[option_slot("keep_files")] = &value_one;
}

static bool undoes_setup(const struct plan_case *which)
{
    struct arena arena = {0};
    bool undoes = false;

    for (const struct plan_job *job = which->jobs; job < which->jobs + which->job_count; job++) {
        const Iolab__Job *message = plan_job_message(job, NULL, &arena, &(struct error){0});

        undoes |= message->numjobs && (message->unlink || job_does(message, DIR_TRIM));
    }
    arena_free(&arena);
    return undoes;
}

/* Files that are named for their job are no other job's, unless that has the same name. */
static void note_private_files(const struct plan *plan, const struct plan_job *setup,
                               struct draft *draft)
{
    const Iolab__Job *job = plan_job_message(setup, NULL, draft->arena, &(struct error){0});

    if (!job_has_files(job) || job_names_files(job) || job->filename || job->filename_format ||
        job->target || job->read_iolog)
        return;
    for (const struct plan_case *which = plan->cases; which < plan->cases + plan->case_count;
         which++)
        for (size_t i = 0; which->role == CASE_MEASURED && i < which->job_count; i++)
            if (!strcmp(which->jobs[i].file_stem, setup->file_stem))
                return;
    draft_note(draft, arena_printf(draft->arena,
                                   "no measured job uses the files of the setup %s; to share them, "
                                   "give both one filename",
                                   setup->name));
}

void roles_note(const struct plan *plan, struct draft *draft)
{
    for (const struct plan_case *which = plan->cases; which < plan->cases + plan->case_count;
         which++)
        for (size_t i = 0; which->role == CASE_SETUP && i < which->job_count; i++)
            note_private_files(plan, &which->jobs[i], draft);
}

int roles_set(struct plan *plan, struct error *err)
{
    bool has_measured = false, was_setup = false, is_set_up = false;
    struct arena arena = {0};
    struct map setups = {0};

    for (struct plan_case *which = plan->cases; which < plan->cases + plan->case_count; which++) {
        bool is_setup = is_setup_job(which->jobs);

        which->role = role_of_case(which);
        which->after_setup = is_set_up && (was_setup || !is_setup);
        is_set_up = which->after_setup || which->role == CASE_SETUP;
        was_setup = is_setup;
        if (which->role == CASE_SETUP &&
            !map_add(&setups, TUPLE(spell_case(which, &arena)), &arena))
            which->role = CASE_IDLE;
        if (which->role == CASE_MEASURED && !which->leads)
            keep_created_files(which);
        which->undoes_setup =
            which->role == CASE_MEASURED && which->after_setup && undoes_setup(which);
        has_measured |= which->role == CASE_MEASURED;
        plan->has_setup |= which->role == CASE_SETUP;
    }
    arena_free(&arena);
    return has_measured ? 0
                        : fail(err, "every job that would be measured has numjobs=0; turn one on");
}
