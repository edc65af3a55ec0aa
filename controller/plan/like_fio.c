#include "controller/plan/like_fio.h"

#include <string.h>

#include "controller/plan/rules.h"
#include "proto/job_rules.h"

static bool is_like_fio(const struct plan_job *job)
{
    const struct value *value = plan_job_value(job, "like_fio");

    return value && value->number;
}

void like_fio_reread(struct plan_job *job)
{
    for (size_t slot = 0; is_like_fio(job) && slot < option_count; slot++)
        if (job->values[slot] && job->values[slot]->as_fio && !(options[slot].traits & ADDED))
            job->values[slot] = job->values[slot]->as_fio;
}

void like_fio_imply(const struct draft_job *written, struct plan_job *job,
                    const Iolab__Job *message)
{
    size_t prefill = option_slot("prefill"), batch = option_slot("iodepth_batch");

    if (!message->like_fio)
        return;
    if (!written->settings[prefill] && job_has_files(message) && !job_fio_reads(message) &&
        !job_maps(message))
        job->values[prefill] = &value_zero;
    if (!written->settings[batch] && job_depth(message) > 1)
        job->values[batch] = &value_one;
}

static bool shares_a_file(const Iolab__Job *job, const struct plan_job *other)
{
    const struct value *value = plan_job_value(other, "filename");
    const Iolab__Names *names = value ? value->message : NULL;

    if (!job->filename || !names)
        return !job->filename && !names && !strcmp(job->file_stem, other->file_stem);
    for (size_t i = 0; i < job->filename->n_names; i++)
        for (size_t k = 0; k < names->n_names; k++)
            if (!strcmp(job->filename->names[i], names->names[k]))
                return true;
    return false;
}

/* The option, if any, that makes a job leave its file removed or empty for a later group. */
static const char *removes_or_empties_file(const Iolab__Job *job)
{
    if (job->unlink)
        return "unlink";
    return job_leaves_files_empty(job) ? "fallocate" : NULL;
}

/* The name of a job in a later group that has one of its files, or NULL. */
static const char *later_user(const struct plan_case *which, const Iolab__Job *job)
{
    while (which->leads) {
        which++;
        for (size_t i = 0; i < which->job_count; i++)
            if (shares_a_file(job, &which->jobs[i]))
                return which->jobs[i].name;
    }
    return NULL;
}

static int cannot_obey(struct draft *draft, const struct setting *setting, const char *why,
                       struct error *err)
{
    error_set(err, ERROR_FAILED, "%s: like_fio cannot obey this %s: %s, or set like_fio=0",
              setting->place, setting->option->name, why);
    return draft_add_fault(draft, err);
}

/* A level is labelled with its value, so every job must read a sweep alike. */
static const char *misreading(const struct setting *setting)
{
    for (size_t i = 0; i < setting->level_count; i++) {
        const struct value *value = &setting->levels[i].value;

        if (!strcmp(setting->option->name, "kb_base") && !strcmp(value->text, "1000") &&
            setting->place[0] == '-')
            return "as a flag, fio applies it only to the flags that follow; put it in a job file";
        if (value->has_fraction)
            return "fio stops reading at the decimal point; use a smaller unit";
        if (value->has_kib && (!value->as_fio || setting->swept))
            return "fio reads KiB, MiB and GiB as powers of 1000; write k, m or g";
    }
    return NULL;
}

static int check_job(const struct plan_case *which, const Iolab__Job *job,
                     const struct draft_job *written, struct draft *draft, struct error *err)
{
    struct setting *const *settings = written->settings;
    const char *cause = removes_or_empties_file(job), *why;
    const char *later = cause ? later_user(which, job) : NULL;

    for (size_t slot = 0; slot < option_count; slot++)
        if (settings[slot] && !(options[slot].traits & ADDED) &&
            (why = misreading(settings[slot])) && cannot_obey(draft, settings[slot], why, err))
            return -1;
    for (const struct job_rule *rule = like_fio_rules; rule->is_broken; rule++)
        if (rule->is_broken(job) &&
            cannot_obey(draft, rules_blame(written, rule, draft->arena), rule->message, err))
            return -1;
    if (!later)
        return 0;
    why = arena_printf(draft->arena,
                       "job %s uses the file later, and fio lays out every group's files before "
                       "the first runs; drop it",
                       later);
    return cannot_obey(draft, settings[option_slot(cause)], why, err);
}

int like_fio_check(const struct plan *plan, struct draft *draft, struct error *err)
{
    size_t at = 0; /* each variant has all the draft's jobs, in their order */
    int status = 0;

    for (const struct plan_case *which = plan->cases; which < plan->cases + plan->case_count;
         which++) {
        for (size_t i = 0; i < which->job_count && !status; i++, at++) {
            struct arena arena = {0};

            if (is_like_fio(&which->jobs[i]))
                status = check_job(which, plan_job_message(&which->jobs[i], NULL, &arena, err),
                                   draft->jobs[at % draft->job_count], draft, err);
            arena_free(&arena);
        }
    }
    return status;
}
