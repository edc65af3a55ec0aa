#include "controller/plan/typed_program.h"

#include <string.h>
#include <strings.h>

#include "controller/plan/arguments.h"
#include "controller/plan/program.h"
#include "proto/program.h"

#define PLACE "--"

static bool sets_any(const struct draft_job *job, const char *names)
{
    for (size_t slot = 0; slot < option_count; slot++)
        if (job->settings[slot] && words_contain(names, options[slot].name))
            return true;
    return false;
}

/* The name is the program's in `--name=a -- ./repro`, but not with --rw=write after it. */
static bool last_job_is_only_a_name(const struct draft *draft, const struct plan_request *request)
{
    return !request->source && draft->job_count &&
           !sets_any(draft->jobs[draft->job_count - 1], "rw size filesize filename ioengine");
}

static int check_alone_or_beside(const struct draft *draft, const struct plan_request *request,
                                 struct error *err)
{
    const struct setting *engine = draft->globals.settings[option_slot("ioengine")];

    for (size_t i = 1; i < draft->job_count; i++) {
        const struct setting *wall = draft->jobs[i]->settings[option_slot("stonewall")];

        if (wall && wall->levels->value.number)
            return fail(err,
                        "%s: the plan has several groups, and the program after -- runs beside "
                        "one; choose that with --section",
                        wall->place);
    }
    if (!draft->job_count && engine && engine->levels->value.number != IOLAB__ENGINE__ENGINE_EXEC)
        return fail(err,
                    "%s: the only job is the program after --; drop this, or put it after the "
                    "--name of another job",
                    engine->place);
    for (size_t i = 0; request->program.count > 1 && i < request->flag_count; i++)
        if (option_find(request->flags[i].name) == option_find("arguments"))
            return fail(err, "the program has arguments both after -- and in a flag; keep one");
    return 0;
}

/* A plan's [global] says where the program runs, but not how often, how long or with what. */
static void shed_globals(struct draft_job *job, bool of_plan)
{
    const char *shed = of_plan ? "stonewall arguments numjobs runtime time_based startdelay "
                                 "cpus_allowed cpus_allowed_policy"
                               : "stonewall";

    for (size_t slot = 0; slot < option_count; slot++)
        if (words_contain(shed, options[slot].name))
            job->settings[slot] = NULL;
}

static int begin_job(struct draft *draft, const struct plan_request *request, struct text *whole,
                     struct error *err)
{
    const char *name = program_base_name(request->program.list[0]);

    if (last_job_is_only_a_name(draft, request))
        return 0;
    name = *name && strcasecmp(name, "global") != 0 ? name : "program";
    text_printf(whole, "[%s]\n", name);
    if (draft_section(draft, name, PLACE, err))
        return -1;
    if (draft->job_count > 1)
        shed_globals(draft->current, request->source);
    return 0;
}

int typed_program_add(struct draft *draft, const struct plan_request *request, struct text *whole,
                      struct error *err)
{
    struct words arguments = {request->program.list + 1, request->program.count - 1};

    if (check_alone_or_beside(draft, request, err) || begin_job(draft, request, whole, err) ||
        draft_set(draft, "ioengine", "exec", PLACE, err) ||
        draft_set(draft, "program", request->program.list[0], PLACE, err))
        return -1;
    text_printf(whole, "ioengine=exec\nprogram=%s\n", request->program.list[0]);
    for (const struct plan_flag *flag = request->flags;
         !request->source && flag && flag < request->flags + request->flag_count; flag++)
        if (!flag->varies && typed_program_claims(request, flag))
            text_printf(whole, "%s=%s\n", flag->name, flag->value ? flag->value : "");
    if (!arguments.count)
        return 0;
    text_printf(whole, "arguments=%s\n", arguments_spell(arguments, ";#", draft->arena));
    return draft_set(draft, "arguments", arguments_spell(arguments, "", draft->arena), PLACE, err);
}

bool typed_program_claims(const struct plan_request *request, const struct plan_flag *flag)
{
    const struct option *option = option_find(flag->name);

    return request->program.count && option &&
           (option->type == &param_type || option->type == &capture_type ||
            option == option_find("grace_time"));
}
