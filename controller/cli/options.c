#include "controller/cli/command.h"

#include "common/suggest.h"

/* Too wide for columns on a terminal, so there each option gets a paragraph. */
static void print_option(struct table *table, const struct option *option)
{
    const char *values =
        option->type->form ? option->type->form : value_list_choices(option, &table->arena);
    struct text note = {0};

    text_printf(&note, "%s", option->help);
    if (option->scope)
        text_printf(&note, " Needs %s.", option->scope->needs);
    if (option->aliases)
        text_printf(&note, " Also called %s.", option->aliases);
    if (option->traits & ADDED)
        text_printf(&note, " Not in fio.");
    if (table->format == default_format) {
        prose_line(table->format, option->fallback ? "%s = %s  (default %s)" : "%s = %s%s",
                   option->name, values, option->fallback ? option->fallback : "");
        prose_line(table->format, "    %s", note.data);
    } else {
        table_add(table, CELLS(cell_text("option", "option", option->name),
                               cell_text("values", "values", values),
                               cell_text("default", "default", option->fallback),
                               cell_text("note", "meaning", note.data)));
    }
    text_free(&note);
}

static int list_options(struct invocation *call, struct error *err)
{
    struct suggestion suggestion = {.typed = call->operands.count ? call->operands.list[0] : NULL};
    const struct option *only = suggestion.typed ? option_find(suggestion.typed) : NULL;
    struct table table = {.format = call->format};

    for (size_t i = 0; suggestion.typed && i < option_count; i++)
        suggestion_offer(&suggestion, options[i].name);
    if (suggestion.typed && !only)
        return fail(err, "'%s' is not an option; %s", suggestion.typed,
                    suggestion_or(&suggestion, "`iolab options` lists them"));
    for (const struct option *option = options; option < options + option_count; option++)
        if (!only || option == only)
            print_option(&table, option);
    table_end(&table);
    return EXIT_DONE;
}

const struct command options_command = {
    .name = "options",
    .settings = "format",
    .most_operands = 1,
    .run = list_options,
};
