/* From a command line's request to a plan: finds its text, applies the flags, and builds it. */
#include "controller/plan/plan.h"

#include <string.h>
#include <sys/stat.h>

#include "common/suggest.h"
#include "controller/plan/builtin.h"
#include "controller/plan/expand.h"
#include "controller/plan/fio_names.h"
#include "controller/plan/like_fio.h"
#include "controller/plan/program.h"
#include "controller/plan/reader.h"
#include "controller/plan/typed_program.h"
#include "controller/plan/unlike_fio.h"

static char *stem_of(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    char *stem = arena_strdup(arena, slash ? slash + 1 : path), *dot = strrchr(stem, '.');

    if (dot && dot > stem)
        *dot = '\0';
    text_scrub(stem);
    return stem;
}

static int no_such_plan(const char *source, struct arena *arena, struct error *err)
{
    struct suggestion suggestion = {.typed = source};
    struct builtin builtin;

    for (size_t i = 0; builtin_at(i, &builtin, arena); i++)
        suggestion_offer(&suggestion, builtin.name);
    if (strchr(source, '='))
        return fail(err, "'%s' is no file or built-in plan; did you mean --%s?", source, source);
    return fail(err, "'%s' is no file or built-in plan; %s", source,
                suggestion_or(&suggestion, "`iolab plan` lists the built-in ones"));
}

/* A file outranks a built-in plan of its name; a directory does not. */
static int read_source(struct plan *plan, struct draft *draft, const char *source,
                       struct text *whole, struct error *err)
{
    const char *builtin = builtin_text(source);
    struct stat about;
    bool exists = !stat(source, &about);
    size_t before = whole->length;

    plan->name = strcmp(source, "-") ? stem_of(&plan->arena, source) : "stdin";
    draft->is_builtin = builtin && (!exists || S_ISDIR(about.st_mode));
    if (draft->is_builtin)
        return reader_read_text(draft, source, builtin, strlen(builtin), whole, err);
    if (!exists && strcmp(source, "-") != 0 && !strchr(source, '/'))
        return no_such_plan(source, &plan->arena, err);
    if (draft->source_text && !(exists && S_ISREG(about.st_mode)))
        return reader_read_text(draft, plan->name, draft->source_text, strlen(draft->source_text),
                                whole, err);
    if (reader_read_file(draft, source, whole, err))
        return -1;
    draft->source_text = arena_strdup(draft->arena, text_string(whole) + before);
    return 0;
}

static int apply_option(struct draft *draft, const struct plan_flag *flag, const char *place,
                        struct error *err)
{
    const char *value = flag->value;

    if (flag->varies && !option_find(flag->name)) {
        if (fio_name_judge(flag->name, "", err))
            error_set(err, ERROR_FAILED, "%s: %s", place, err->text);
        else
            error_set(err, ERROR_FAILED, "%s: iolab passes over %s, so there is nothing to vary",
                      place, flag->name);
        return draft_add_fault(draft, err);
    }
    if (flag->varies && option_find(flag->name)->type == &capture_type) {
        error_set(err, ERROR_FAILED, "%s: a pattern cannot be swept; give each its own name",
                  place);
        return draft_add_fault(draft, err);
    }
    if (flag->varies && value[0] != '{')
        value = arena_printf(draft->arena, "{%s}", value);
    return draft_set(draft, flag->name, value, place, err);
}

/* What follows JOB in JOB.OPTION; or NULL if the flag is not of that form. */
static const char *option_of_job(const struct plan_flag *flag)
{
    for (const char *dot = flag->name; !option_find(flag->name) && (dot = strchr(dot, '.'));)
        if (option_find(++dot))
            return dot;
    return NULL;
}

static int apply_flag(struct draft *draft, const struct plan_flag *flag, struct error *err)
{
    const char *place =
                   arena_printf(draft->arena, "--%s%s", flag->varies ? "vary " : "", flag->name),
               *option = option_of_job(flag);
    struct suggestion suggestion = {
        .typed = option ? arena_strndup(draft->arena, flag->name, (size_t)(option - 1 - flag->name))
                        : NULL};
    int status;

    if (!option)
        return apply_option(draft, flag, place, err);
    for (size_t i = 0; i < draft->job_count && !draft->only; i++) {
        suggestion_offer(&suggestion, draft->jobs[i]->section_name);
        draft->only =
            strcmp(draft->jobs[i]->section_name, suggestion.typed) ? NULL : draft->jobs[i];
    }
    if (!draft->only) {
        error_set(err, ERROR_FAILED, "%s: the plan has no job %s; %s", place, suggestion.typed,
                  suggestion_or(&suggestion, "`iolab plan` lists its jobs"));
        return draft_add_fault(draft, err);
    }
    draft->section++;
    status =
        apply_option(draft, &(struct plan_flag){option, flag->value, flag->varies}, place, err);
    draft->only = NULL;
    return status;
}

static bool is_name_flag(const struct plan_flag *flag)
{
    return !flag->varies && option_find(flag->name) == option_find("name");
}

/* As on fio's command line: each --name starts a job, and what comes before the first is global. */
static int read_flags(struct draft *draft, const struct plan_request *request, struct text *whole,
                      struct error *err)
{
    text_printf(whole, "[global]\n");
    if (draft_section(draft, "global", "--name", err))
        return -1;
    for (size_t i = 0; i < request->flag_count; i++) {
        const struct plan_flag *flag = &request->flags[i];
        const char *value = flag->value ? flag->value : "";

        if (flag->varies || option_of_job(flag) || typed_program_claims(request, flag))
            continue;
        if (is_name_flag(flag) ? draft_section(draft, value, "--name", err)
                               : apply_flag(draft, flag, err))
            return -1;
        if (is_name_flag(flag))
            text_printf(whole, "[%s]\n", value);
        else
            text_printf(whole, "%s%s%s\n", flag->name, flag->value ? "=" : "", value);
    }
    if (!draft->job_count && !request->program.count) {
        text_printf(whole, "[job]\n");
        if (draft_section(draft, "job", "the command line", err))
            return -1;
    }
    return 0;
}

static int keep_sections(struct draft *draft, const struct plan_request *request, struct error *err)
{
    bool *wanted = arena_calloc(draft->arena, draft->job_count, sizeof *wanted);
    size_t kept = 0;

    for (size_t s = 0; s < request->section_count; s++) {
        struct suggestion suggestion = {.typed = request->sections[s]};
        bool found = false;

        for (size_t i = 0; i < draft->job_count; i++) {
            suggestion_offer(&suggestion, draft->jobs[i]->section_name);
            if (!strcmp(draft->jobs[i]->section_name, request->sections[s]))
                found = wanted[i] = true;
        }
        if (!found)
            return fail(err, "--section: the plan has no [%s]; %s", request->sections[s],
                        suggestion_or(&suggestion, "name one of its jobs"));
    }
    for (size_t i = 0; i < draft->job_count; i++)
        if (wanted[i] || !request->section_count)
            draft->jobs[kept++] = draft->jobs[i];
    draft->job_count = kept;
    return 0;
}

/* In a [global] of its own, so that all that follows can overrule it. */
static int imply(struct draft *draft, const char *name, const char *value, const char *place,
                 struct text *whole, struct error *err)
{
    text_printf(whole, "[global]\n%s=%s\n", name, value);
    if (draft_section(draft, "global", place, err) || draft_set(draft, name, value, place, err))
        return -1;
    draft->current = NULL;
    return 0;
}

/* An --ioengine that is for other jobs leaves the program after `--` as it is. */
static int apply_overrides(struct draft *draft, const struct plan_request *request,
                           struct error *err)
{
    struct setting **engine = &draft->jobs[draft->job_count - 1]->settings[option_slot("ioengine")];
    struct setting *before = *engine;

    draft_begin_overrides(draft);
    for (size_t i = 0; i < request->flag_count; i++) {
        const struct plan_flag *flag = &request->flags[i];

        if ((request->source || flag->varies || typed_program_claims(request, flag)) &&
            !option_of_job(flag) && apply_flag(draft, flag, err))
            return -1;
    }
    for (size_t i = 0; i < request->flag_count; i++)
        if (option_of_job(&request->flags[i]) && apply_flag(draft, &request->flags[i], err))
            return -1;
    if (request->program.count && draft->job_count > 1)
        *engine = before;
    return 0;
}

static int write_draft(struct plan *plan, struct draft *draft, const struct plan_request *request,
                       struct text *whole, struct error *err)
{
    if ((request->pasted_from_fio && imply(draft, "like_fio", "1", "fio", whole, err)) ||
        (request->wants_stacks && imply(draft, "stacks", "auto", "--guest", whole, err)))
        return -1;
    if (request->source ? read_source(plan, draft, request->source, whole, err)
                        : read_flags(draft, request, whole, err))
        return -1;
    plan->source_length = request->source && !draft->is_builtin ? whole->length : 0;
    if (request->source && !draft->job_count)
        return fail(err, "%s has no job; add a section such as [job1] after any [global]",
                    strcmp(request->source, "-") ? request->source : "stdin");
    for (size_t i = draft->job_count; !request->source && i--;)
        if (!draft_job_is_setup(draft->jobs[i]))
            plan->name = draft->jobs[i]->section_name;
    if (keep_sections(draft, request, err) ||
        (request->program.count && typed_program_add(draft, request, whole, err)) ||
        apply_overrides(draft, request, err))
        return -1;
    plan->name = plan->name ? plan->name : draft->jobs[0]->section_name;
    if (draft->ignored.length)
        draft_note(draft, arena_printf(draft->arena,
                                       "these change nothing in iolab, and are passed over: %s",
                                       draft->ignored.data));
    return 0;
}

/* How many of its jobs have kb_base=1000. */
static size_t count_decimal(const struct draft *draft, const struct setting **setting)
{
    size_t count = 0;

    for (size_t i = 0; i < draft->job_count; i++) {
        const struct setting *own = draft->jobs[i]->settings[option_slot("kb_base")];

        *setting = own && text_equal(own->levels->text, "1000") ? own : *setting;
        count += own && text_equal(own->levels->text, "1000");
    }
    return count;
}

/* kb_base holds for sizes that come before it too, so a plan that has it is read again. */
static int write_in_its_base(struct plan *plan, struct draft *draft,
                             const struct plan_request *request, struct text *whole,
                             struct error *err)
{
    const struct setting *base = NULL;
    int status = write_draft(plan, draft, request, whole, err);
    size_t count = status ? 0 : count_decimal(draft, &base);

    if (!base)
        return status;
    if (count < draft->job_count)
        return fail(err, "%s: in iolab, kb_base holds for the whole plan; move it to [global]",
                    base->place);
    text_free(&draft->ignored);
    *draft = (struct draft){draft->arena, draft->options, .source_text = draft->source_text,
                            .is_decimal = true};
    text_free(whole);
    return write_draft(plan, draft, request, whole, err);
}

static int load(struct plan *plan, const struct plan_request *request, const char *obstacle,
                struct error *err)
{
    struct draft draft = {.arena = &plan->arena};
    struct text whole = {0};
    int status;

    *plan = (struct plan){0};
    plan->options = draft.options = option_set_new(&plan->arena);
    status = write_in_its_base(plan, &draft, request, &whole, err) ||
                     (!draft.fault_count &&
                      (expand(plan, &draft, err) || like_fio_check(plan, &draft, err)))
                 ? -1
                 : 0;
    if (!status && draft.fault_count)
        status = fail(err, "%s", draft.faults[--draft.fault_count]);
    plan->faults = draft.faults;
    plan->fault_count = draft.fault_count;
    plan->text = text_finish(&whole, &plan->arena);
    if (!status && !draft.is_builtin)
        unlike_fio_warn(plan, &draft, obstacle);
    plan->notes = draft.notes;
    plan->note_count = draft.note_count;
    text_free(&draft.ignored);
    return status;
}

/* A pasted line did not ask for like_fio by name, so if only that fails, it runs without. */
int plan_load(struct plan *plan, const struct plan_request *request, struct error *err)
{
    struct plan_request plain = *request;
    struct plan other;

    if (!load(plan, request, NULL, err))
        return 0;
    plain.pasted_from_fio = false;
    if (!request->pasted_from_fio)
        return -1;
    if (load(&other, &plain, err->text, &(struct error){0})) {
        plan_free(&other);
        return -1;
    }
    plan_free(plan);
    *plan = other;
    return 0;
}

void plan_free(struct plan *plan)
{
    arena_free(&plan->arena);
}
