/* iolab: finds the command, runs it, and prints what went wrong. */
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/resource.h>

#include "common/embedded.h"
#include "common/suggest.h"
#include "controller/cli/command.h"
#include "controller/output/text/advice.h"
#include "controller/output/text/console.h"
#include "proto/bounds.h"

static const struct command *const commands[] = {
    &run_command,     &plan_command,    &options_command, &key_command,     &agents_command,
    &guest_command,   &bisect_command,  &runs_command,    &show_command,    &stalls_command,
    &effects_command, &compare_command, &explain_command, &profile_command, &history_command,
    &sql_command,     &import_command,  &export_command,  &rerun_command,   &resume_command,
    &stop_command,    &delete_command,  &label_command,   &report_command,
};

static bool is_help(const char *word)
{
    return words_contain("--help -h help", word);
}

static int print_help(const char *topic)
{
    fputs(embedded_text("controller/cli/help/", topic, ".txt"), stdout);
    return EXIT_DONE;
}

static const struct command *find_command(const char *name, struct error *err)
{
    struct suggestion suggestion = {.typed = name};

    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (!strcmp(commands[i]->name, name))
            return commands[i];
        suggestion_offer(&suggestion, commands[i]->name);
    }
    error_set(err, ERROR_FAILED, "'%s' is not a command; %s", name,
              suggestion_or(&suggestion, "`iolab --help` lists them"));
    return NULL;
}

/* The two flags that most commands share may come before the command's name. */
static int place_of_command(int argc, char **argv)
{
    int at = 1;

    while (at < argc &&
           (text_starts_with(argv[at], "--db") || text_starts_with(argv[at], "--format")))
        at += strchr(argv[at], '=') ? 1 : 2;
    return at;
}

static int perform(struct invocation *call, int argc, char **argv, struct error *err)
{
    int at = place_of_command(argc, argv);
    const struct command *command;

    if (at >= argc)
        return fail(err,
                    "name a command, as in `iolab run disk-survey`; `iolab --help` lists them");
    if (words_contain("--version -V version", argv[at])) {
        puts("iolab " IOLAB_VERSION);
        return EXIT_DONE;
    }
    if (is_help(argv[at]) && at + 1 == argc)
        return print_help("iolab");
    command = find_command(argv[at + is_help(argv[at])], err);
    if (!command)
        return -1;
    for (int i = at; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (is_help(argv[i]) && (i == at || argv[i][0] == '-'))
            return print_help(command->name);
    if (invocation_parse(call, command, argc, argv, at, err))
        return -1;
    advice_use_database(invocation_value(call, "db"));
    if (command->defaults_to_all && !call->operands.count)
        *ARENA_PUSH(&call->arena, call->operands.list, call->operands.count) = "all";
    return command->with_study  ? study_perform(call, command->with_study, err)
           : command->with_runs ? invocation_with_runs(call, command->with_runs, err)
                                : command->run(call, err);
}

/* A lab takes a descriptor for each machine. If this fails, the machines left over say why. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;

    if (!getrlimit(RLIMIT_NOFILE, &limit)) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

/* git bisect would take any other failure, even a typing mistake, for a bad commit. */
static bool is_bisecting(int argc, char **argv)
{
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        const char *name = argv[i] + strspn(argv[i], "-");
        size_t length = strcspn(name, "=");

        if (name > argv[i] && length == strlen("bisect") && !strncasecmp(name, "bisect", length))
            return true;
    }
    return false;
}

int main(int argc, char **argv)
{
    struct invocation call = {0};
    struct error err = {0};
    int code;

    /* For the widths of characters. Numbers are always read and written with a point. */
    if (!setlocale(LC_CTYPE, "C.UTF-8"))
        setlocale(LC_CTYPE, "");
    signal(SIGXFSZ, SIG_IGN); /* the write then fails, and that is reported */
    console_watch_output();
    raise_descriptor_limit();
    code = perform(&call, argc, argv, &err);
    if (code < 0) {
        console_say("iolab: %s", err.text);
        code = EXIT_USAGE;
    }
    if (console_finish_output(&err)) {
        console_say("iolab: %s", err.text);
        code = code == EXIT_DONE ? EXIT_INCOMPLETE : code;
    }
    arena_free(&call.arena);
    return code > EXIT_REGRESSION && is_bisecting(argc, argv) ? EXIT_BISECT_SKIP : code;
}
