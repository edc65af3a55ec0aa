#include "controller/cli/recipe.h"

#include <stdlib.h>
#include <string.h>

#include "controller/cli/guest_flags.h"
#include "controller/fleet/local.h"

static void add(struct invocation *call, struct words *words, const char *word)
{
    *ARENA_PUSH(&call->arena, words->list, words->count) = word;
}

void recipe_add_flags(struct invocation *call, const char *names, struct words *arguments)
{
    for (const struct plan_flag *flag = call->flags; flag && flag < call->flags + call->flag_count;
         flag++)
        if (words_contain(names, flag->name))
            add(call, arguments,
                arena_printf(&call->arena, "--%s%s%s", flag->name, *flag->value ? "=" : "",
                             flag->value));
}

void recipe_add_plan_flags(struct invocation *call, struct words *arguments)
{
    const struct plan_request *plan = &call->plan;

    for (size_t i = 0; i < plan->flag_count; i++) {
        const struct plan_flag *flag = &plan->flags[i];

        if (flag->varies)
            add(call, arguments, "--vary");
        if (option_find(flag->name) != option_find("repeat"))
            add(call, arguments,
                arena_printf(&call->arena, "%s%s%s%s", flag->varies ? "" : "--", flag->name,
                             flag->value ? "=" : "", flag->value ? flag->value : ""));
    }
    for (size_t i = 0; i < plan->section_count; i++)
        add(call, arguments, arena_printf(&call->arena, "--section=%s", plan->sections[i]));
}

static void add_environment(struct invocation *call, const char *text, struct words *environment)
{
    for (; text && (text = strstr(text, "${")); text += 2) {
        const char *name = arena_strndup(&call->arena, text + 2, strcspn(text + 2, "}"));
        const char *value = getenv(name),
                   *word = value ? arena_printf(&call->arena, "%s=%s", name, value) : NULL;

        if (word && names_find(environment->list, environment->count, word) < 0)
            add(call, environment, word);
    }
}

/* A comment or a program's argument may name a variable too, whose value is nobody's business. */
static struct words environment_of(struct invocation *call, const struct plan *plan)
{
    char *rest = arena_strndup(&call->arena, plan->text, plan->source_length);
    struct words environment = {0};

    for (char *line; (line = strsep(&rest, "\n"));)
        add_environment(call, strsep(&line, "#;"), &environment);
    for (size_t i = 0; i < call->plan.flag_count; i++)
        add_environment(call, call->plan.flags[i].value, &environment);
    return environment;
}

struct recipe recipe_of(struct invocation *call, const struct plan *plan)
{
    const struct plan_request *request = &call->plan;
    struct recipe recipe = {environment_of(call, plan), .plan_bytes = plan->source_length};

    if (request->pasted_from_fio && !plan->source_length &&
        plan_job_value(plan->cases->jobs, "like_fio"))
        add(call, &recipe.arguments, "--like_fio=1");
    if (request->source)
        add(call, &recipe.arguments, plan->source_length ? "-" : request->source);
    recipe_add_plan_flags(call, &recipe.arguments);
    recipe_add_flags(
        call, "metric margin gate local guest " GUEST_SETTINGS " " GUEST_LISTS " " GRANT_FLAGS,
        &recipe.arguments);
    if (request->program.count)
        add(call, &recipe.arguments, "--");
    FOR_EACH (word, request->program)
        add(call, &recipe.arguments, *word);
    return recipe;
}
