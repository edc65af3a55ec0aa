#include "controller/plan/identity.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "controller/plan/program.h"
#include "controller/plan/roles.h"
#include "proto/file_names.h"
#include "proto/program.h"

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static const Iolab__Names *names_of(const struct plan_job *job, const char *option)
{
    const struct value *value = plan_job_value(job, option);

    return value ? value->message : NULL;
}

static const char *format_of(const struct plan_job *job)
{
    const struct value *value = plan_job_value(job, "filename_format");

    return value ? value->message : NULL;
}

/* A program is the same work in any directory. Which build it was is a fact. */
static const char *work_in(const struct plan_job *job, size_t slot)
{
    const char *text = job->values[slot]->text;

    if (job->options->at[slot]->type == &iolog_type) /* likewise, by its contents */
        return strrchr(text, '@');
    return job->options->at[slot]->type == &program_type ? program_base_name(text) : text;
}

/* Its settings in alphabetical order, so that the table's order does not matter. */
static void describe_work(const struct plan_job *job, struct text *out)
{
    const Iolab__Names *files = names_of(job, "filename");
    char *lines[MAX_SLOTS + 2];
    size_t count = 0;

    for (size_t slot = 0; slot < job->options->count; slot++)
        if (job->values[slot] && !(job->options->at[slot]->traits & NOT_WORK))
            lines[count++] = xprintf("%s=%s", job->options->at[slot]->name, work_in(job, slot));
    /* File names are not part of the key, but their number is, and whether threads share them. */
    if (files && files->n_names > 1 && !plan_job_value(job, "nrfiles"))
        lines[count++] = xprintf("nrfiles=%zu", files->n_names);
    if ((files || !file_format_has(format_of(job), "$jobnum")) && plan_job_value(job, "numjobs"))
        lines[count++] = xstrdup("threads share files");
    qsort(lines, count, sizeof *lines, by_text);
    text_printf(out, "[]\n");
    for (size_t i = 0; i < count; i++) {
        text_printf(out, "%s\n", lines[i]);
        free(lines[i]);
    }
}

void identity_set_key(struct plan_case *which)
{
    struct text work = {0};

    for (size_t i = 0; i < which->job_count; i++)
        if (!plan_job_is_off(&which->jobs[i]))
            describe_work(&which->jobs[i], &work);
    snprintf(which->key, sizeof which->key, "%016" PRIx64,
             (uint64_t)XXH3_64bits(work.data, work.length));
    text_free(&work);
}

/* A name by which a case may reach a file. */
struct file_use {
    const char *name;
    uint32_t case_index;
};

struct file_uses {
    struct arena arena;
    struct file_use *list;
    size_t count;
};

static void add_use(struct file_uses *uses, const char *name, uint32_t case_index)
{
    const char *slash = strrchr(name, '/');

    *ARENA_PUSH(&uses->arena, uses->list, uses->count) =
        (struct file_use){slash ? slash + 1 : name, case_index};
}

/*
 * Only an agent knows which file a name leads to, so this compares the last components of paths. It
 * may wrongly decide that two groups share a file, which only keeps them in their order.
 */
static void list_uses(struct file_uses *uses, const struct plan_job *job, uint32_t index)
{
    const Iolab__Names *files = names_of(job, "filename"), *targets = names_of(job, "target");
    struct file_name first;

    for (size_t i = 0; files && i < files->n_names; i++)
        add_use(uses, files->names[i], index);
    for (size_t i = 0; !files && targets && i < targets->n_names; i++)
        add_use(uses, targets->names[i], index);
    file_name_make(&first, format_of(job), job->file_stem, 0, 0);
    if (!files)
        add_use(uses, arena_strdup(&uses->arena, first.text), index);
}

static void join_chains(struct plan_case *cases, size_t count, uint32_t a, uint32_t b)
{
    uint32_t kept = MIN(cases[a].chain, cases[b].chain), gone = MAX(cases[a].chain, cases[b].chain);

    for (size_t i = 0; kept != gone && i < count; i++)
        if (cases[i].chain == gone)
            cases[i].chain = kept;
}

static bool has_like_fio(const struct plan_case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (size_t job = 0; job < cases[i].job_count; job++)
            if (plan_job_value(&cases[i].jobs[job], "like_fio"))
                return true;
    return false;
}

void identity_set_chains(struct plan_case *cases, size_t count, uint32_t first)
{
    struct file_uses uses = {0};
    bool in_order = has_like_fio(cases, count);

    for (uint32_t i = 0; i < count; i++) {
        bool is_measured = role_of_case(&cases[i]) == CASE_MEASURED;

        cases[i].chain = first + i;
        if (in_order && is_measured)
            add_use(&uses, "", i);
        for (size_t job = 0; count > 1 && is_measured && job < cases[i].job_count; job++)
            if (!plan_job_is_off(&cases[i].jobs[job]))
                list_uses(&uses, &cases[i].jobs[job], i);
    }
    if (uses.count)
        qsort(uses.list, uses.count, sizeof *uses.list, by_text);
    for (size_t i = 1; i < uses.count; i++)
        if (!strcmp(uses.list[i - 1].name, uses.list[i].name))
            join_chains(cases, count, uses.list[i - 1].case_index, uses.list[i].case_index);
    for (size_t i = 0; i < count; i++) {
        cases[i].follows = cases[i].chain != first + i;
        for (size_t later = i + 1; later < count && !cases[i].leads; later++)
            cases[i].leads = cases[later].chain == cases[i].chain;
    }
    arena_free(&uses.arena);
}
