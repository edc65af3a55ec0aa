/* Reads a command line: the command's own flags, its operands, and plan options in fio's form. */
#include "controller/cli/command.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/suggest.h"
#include "controller/plan/builtin.h"
#include "controller/plan/fio_names.h"

struct parser {
    struct invocation *call;
    const struct command *command;
    char **next, **end;
};

/* A negative number, or "-" for standard input, is a value. */
static bool looks_like_flag(const char *word)
{
    return word[0] == '-' && word[1] && !strchr("0123456789 ", word[1]);
}

static const char *next_value(const struct parser *parser)
{
    return parser->next < parser->end && !looks_like_flag(*parser->next) ? *parser->next : NULL;
}

static int need_value(struct parser *parser, struct plan_flag *flag, struct error *err)
{
    bool is_for_ssh = !strcmp(flag->name, "ssh-option") && parser->next < parser->end &&
                      !text_starts_with(*parser->next, "--");

    if (!flag->value && (is_for_ssh || next_value(parser)))
        flag->value = *parser->next++;
    if (flag->value && *flag->value)
        return 0;
    return fail(err, "--%s needs a value; see `iolab %s --help`", flag->name,
                parser->command->name);
}

static bool is_own(const struct command *command, const char *name)
{
    return words_contain(command->switches, name) || words_contain(command->settings, name) ||
           words_contain(command->lists, name);
}

static int take_own(struct parser *parser, struct plan_flag flag, struct error *err)
{
    struct invocation *call = parser->call;
    const char *earlier = invocation_value(call, flag.name);

    if (!words_contain(parser->command->switches, flag.name)) {
        if (need_value(parser, &flag, err))
            return -1;
    } else if (flag.value) {
        return fail(err, "--%s takes no value; give it alone, or leave it out", flag.name);
    } else {
        flag.value = "";
    }
    if (earlier && strcmp(earlier, flag.value) != 0 &&
        !words_contain(parser->command->lists, flag.name))
        return fail(err, "--%s is given twice, as %s and %s; keep one", flag.name, earlier,
                    flag.value);
    *ARENA_PUSH(&call->arena, call->flags, call->flag_count) = flag;
    return 0;
}

static int read_vary(struct parser *parser, struct plan_flag *flag, struct error *err)
{
    const char *equals;

    if (need_value(parser, flag, err))
        return -1;
    equals = strchr(flag->value, '=');
    if (!equals)
        return fail(err, "--vary %s: give the option's levels too, as in --vary bs=4k,64k",
                    flag->value);
    flag->name =
        text_trim(arena_strndup(&parser->call->arena, flag->value, (size_t)(equals - flag->value)));
    flag->value = equals + 1;
    flag->varies = true;
    return 0;
}

/* The word after a switch is its value only if it can be nothing else: it may be the plan. */
static bool next_is_value_of(const struct parser *parser, const char *name)
{
    const struct option *option = option_find(name);
    const char *next = next_value(parser);

    if (!next)
        return false;
    if (option ? option->type == &boolean_type : fio_name_is_switch(name))
        return read_boolean(next) >= 0;
    return true;
}

static int take_plan_flag(struct parser *parser, struct plan_flag flag, struct error *err)
{
    struct plan_request *plan = &parser->call->plan;
    struct arena *arena = &parser->call->arena;

    if (!strcmp(flag.name, "section")) {
        if (need_value(parser, &flag, err))
            return -1;
        *ARENA_PUSH(arena, plan->sections, plan->section_count) = flag.value;
        return 0;
    }
    if (!strcmp(flag.name, "vary")) {
        if (read_vary(parser, &flag, err))
            return -1;
    } else if (!flag.value && next_is_value_of(parser, flag.name)) {
        flag.value = *parser->next++;
    }
    *ARENA_PUSH(arena, plan->flags, plan->flag_count) = flag;
    return 0;
}

static int take_flag(struct parser *parser, const char *word, struct error *err)
{
    const struct command *command = parser->command;
    const char *start = word + (word[1] == '-' ? 2 : 1), *equals = strchr(start, '='); /* as fio */
    struct plan_flag flag = {arena_strndup(&parser->call->arena, start, strcspn(start, "=")),
                             equals ? equals + 1 : NULL, false};
    struct suggestion suggestion = {.typed = flag.name};

    if (is_own(command, flag.name))
        return take_own(parser, flag, err);
    suggestion_offer_words(&suggestion, command->switches);
    suggestion_offer_words(&suggestion, command->settings);
    suggestion_offer_words(&suggestion, command->lists);
    if (command->takes_plan) {
        suggestion_offer_words(&suggestion, "vary section");
        if (option_find(flag.name) || fio_name_is_known(flag.name) || !suggestion.best[0] ||
            !strcmp(suggestion.best, flag.name))
            return take_plan_flag(parser, flag, err);
        fio_name_offer_all(&suggestion);
    }
    if (suggestion.best[0])
        return fail(err, "--%s is not a flag of %s; did you mean --%s?", flag.name, command->name,
                    suggestion.best);
    return fail(err, "--%s is not a flag of %s; see `iolab %s --help`", flag.name, command->name,
                command->name);
}

static bool is_fio(const char *word)
{
    return !strcmp(word, "fio") || (text_ends_with(word, "/fio") && !access(word, X_OK));
}

/* A pasted command line may still begin with the program that it was for. */
static bool is_left_over_from_fio(const struct parser *parser, const char *word)
{
    struct stat about;

    if (!parser->command->takes_plan || parser->call->plan.flag_count ||
        !(is_fio(word) || !strcmp(word, "sudo")))
        return false;
    /* A file of that name is the plan, unless it is a program. */
    return stat(word, &about) || !S_ISREG(about.st_mode) || about.st_mode & S_IXUSR;
}

static int take_operand(struct parser *parser, const char *word, struct error *err)
{
    struct invocation *call = parser->call;

    if (is_left_over_from_fio(parser, word)) {
        call->plan.pasted_from_fio |= is_fio(word);
        return 0;
    }
    if (call->operands.count == parser->command->most_operands)
        return fail(err, "unexpected '%s'; %ssee `iolab %s --help`", word,
                    parser->command->takes_plan ? "there is one plan, and a flag takes one value; "
                                                : "",
                    parser->command->name);
    *ARENA_PUSH(&call->arena, call->operands.list, call->operands.count) = word;
    return 0;
}

/* A plan's file can be executable by accident, as all on a FAT disk are, so this looks inside. */
static bool is_plan(const char *word)
{
    char start[4] = "";
    struct stat about;
    FILE *file;

    if (!strcmp(word, "-") || text_ends_with(word, ".fio") || builtin_text(word))
        return true;
    if (stat(word, &about) || S_ISDIR(about.st_mode))
        return false;
    if (!S_ISREG(about.st_mode) || !(file = fopen(word, "re")))
        return !S_ISREG(about.st_mode);
    (void)!fread(start, 1, sizeof start, file);
    fclose(file);
    return memcmp(start, "#!", 2) != 0 && memcmp(start, "\177ELF", 4) != 0;
}

/* What follows `--` is a program and its arguments, unless it is only the command's one plan. */
static int take_program(struct parser *parser, struct error *err)
{
    struct invocation *call = parser->call;
    char **word = parser->next;

    while (word < parser->end && is_left_over_from_fio(parser, *word))
        word++;
    if (parser->next == parser->end ||
        (!call->operands.count && word + 1 == parser->end && is_plan(*word)))
        return 0;
    if (!**parser->next)
        return fail(err, "the program after -- has no name; give its path");
    while (parser->next < parser->end)
        *ARENA_PUSH(&call->arena, call->plan.program.list, call->plan.program.count) =
            *parser->next++;
    return 0;
}

static const char *quote_command_line(int argc, char **argv, struct arena *arena)
{
    struct text line = {0};

    text_printf(&line, "iolab");
    for (int i = 1; i < argc; i++) {
        text_printf(&line, " ");
        text_shell_word(&line, argv[i]);
    }
    text_scrub(line.data);
    return text_finish(&line, arena);
}

int invocation_parse(struct invocation *call, const struct command *command, int argc, char **argv,
                     int command_at, struct error *err)
{
    struct parser parser = {call, command, argv + 1, argv + argc};
    bool flags_ended = false;
    const char *format;

    call->command_line = quote_command_line(argc, argv, &call->arena);
    while (*parser.next) {
        const char *word = *parser.next++;

        if (parser.next - 1 == argv + command_at)
            continue;
        if (!flags_ended && !strcmp(word, "--")) {
            flags_ended = true;
            if (command->takes_plan && take_program(&parser, err))
                return -1;
            continue;
        }
        /* "-- " begins a query with a comment. */
        if (!flags_ended && looks_like_flag(word) && strncmp(word, "-- ", 3) != 0
                ? take_flag(&parser, word, err)
                : take_operand(&parser, word, err))
            return -1;
    }
    if (command->takes_plan && call->operands.count)
        call->plan.source = call->operands.list[0];
    format = invocation_value(call, "format");
    call->has_own_format = format && text_equal(format, command->own_format);
    call->format = format && !call->has_own_format ? format_find(format, err) : default_format;
    return call->format ? 0 : -1;
}
