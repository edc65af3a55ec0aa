#include "controller/commands/command.h"

#include "controller/plan/suggest.h"

static const struct column columns[] = {
    {.key = "option", .title = "option"},
    {.key = "values", .title = "values"},
    {.key = "default", .title = "default"},
    {.key = "note", .title = "meaning"},
    {0},
};

static json_t *describe(const struct option *option, struct arena *arena)
{
    const char *values =
        option->type->form ? option->type->form : value_list_choices(option, arena);
    struct text note = {0};

    text_printf(&note, "%s", option->help);
    if (option->scope)
        text_printf(&note, " Needs %s.", option->scope->needs);
    if (option->aliases)
        text_printf(&note, " Also called %s.", option->aliases);
    if (option->traits & ADDED)
        text_printf(&note, " Not in fio.");
    return json_pack("{ssssss?ss}", "option", option->name, "values", values, "default",
                     option->fallback, "note", text_finish(&note, arena));
}

/* Too wide for columns on a terminal, so each option gets a paragraph. */
static void print_paragraph(const json_t *row)
{
    const char *fallback = json_string_value(json_object_get(row, "default"));

    table_say(FORMAT_TABLE, "%s = %s%s%s%s", json_string_value(json_object_get(row, "option")),
              json_string_value(json_object_get(row, "values")), fallback ? "  (default " : "",
              fallback ? fallback : "", fallback ? ")" : "");
    table_say(FORMAT_TABLE, "    %s", json_string_value(json_object_get(row, "note")));
}

static int list_options(struct invocation *call, struct error *err)
{
    struct suggestion suggestion = {.typed = call->operands.count ? call->operands.list[0] : NULL};
    const struct option *only = suggestion.typed ? option_find(suggestion.typed) : NULL;
    struct table table = {.format = call->format, .columns = columns};

    for (size_t i = 0; suggestion.typed && i < option_count; i++)
        suggestion_offer(&suggestion, options[i].name);
    if (suggestion.typed && !only)
        return fail(err, "'%s' is not an option; %s", suggestion.typed,
                    suggestion_or(&suggestion, "`iolab options` lists them"));
    for (const struct option *option = options; option < options + option_count; option++) {
        json_t *row = !only || option == only ? describe(option, &call->arena) : NULL;

        if (row && call->format == FORMAT_TABLE)
            print_paragraph(row);
        else if (row)
            table_add(&table, row);
        json_decref(row);
    }
    table_end(&table);
    return EXIT_DONE;
}

const struct command options_command = {
    .name = "options",
    .settings = "format",
    .most_operands = 1,
    .run = list_options,
};
