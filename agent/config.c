#include "agent/config.h"

#include <errno.h>
#include <getopt.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "agent/config_file.h"
#include "agent/grants.h"
#include "common/files.h"
#include "proto/bounds.h"
#include "proto/wire.h"

enum flag {
    FLAG_ALLOW = 1,
    FLAG_DIR,
    FLAG_DEVICE,
    FLAG_READ_ONLY_DIR,
    FLAG_READ_ONLY_DEVICE,
    FLAG_ALLOW_SETTING,
    FLAG_KNOB,
    FLAG_ALLOW_PROGRAM,
    FLAG_LISTEN,
    FLAG_CONNECT,
    FLAG_TOKEN_FILE,
    FLAG_LEASE,
    FLAG_STATE,
    FLAG_CONFIG,
    FLAG_DAEMON,
    FLAG_EXIT_WITH_STDIN,
    FLAG_STOP,
    FLAG_RESTORE,
    FLAG_PRINT_KEY,
    FLAG_VERSION,
    FLAG_HELP,
};

static const struct option flags[] = {
    {"allow", required_argument, NULL, FLAG_ALLOW},
    {"dir", required_argument, NULL, FLAG_DIR},
    {"device", required_argument, NULL, FLAG_DEVICE},
    {"read-only-dir", required_argument, NULL, FLAG_READ_ONLY_DIR},
    {"read-only-device", required_argument, NULL, FLAG_READ_ONLY_DEVICE},
    {"allow-setting", required_argument, NULL, FLAG_ALLOW_SETTING},
    {"knob", required_argument, NULL, FLAG_KNOB},
    {"allow-program", required_argument, NULL, FLAG_ALLOW_PROGRAM},
    {"listen", required_argument, NULL, FLAG_LISTEN},
    {"connect", required_argument, NULL, FLAG_CONNECT},
    {"token-file", required_argument, NULL, FLAG_TOKEN_FILE},
    {"lease", required_argument, NULL, FLAG_LEASE},
    {"state", required_argument, NULL, FLAG_STATE},
    {"config", required_argument, NULL, FLAG_CONFIG},
    {"daemon", no_argument, NULL, FLAG_DAEMON},
    {"exit-with-stdin", no_argument, NULL, FLAG_EXIT_WITH_STDIN},
    {"stop", no_argument, NULL, FLAG_STOP},
    {"restore", no_argument, NULL, FLAG_RESTORE},
    {"print-key", no_argument, NULL, FLAG_PRINT_KEY},
    {"version", no_argument, NULL, FLAG_VERSION},
    {"help", no_argument, NULL, FLAG_HELP},
    {0},
};

/* A flag of the command line, or a line of a configuration file. */
struct argument {
    const struct option *flag;
    const char *value;
    const char *base, *place; /* a line's directory, and its FILE:LINE; otherwise empty */
};

struct arguments {
    struct argument *list;
    size_t count;
};

static const struct option *find_flag(const char *name)
{
    const struct option *flag = flags;

    while (flag->name && strcasecmp(flag->name, name) != 0)
        flag++;
    return flag->name ? flag : NULL;
}

static int apply_value(struct config *config, const struct argument *argument, struct arena *arena,
                       struct error *err)
{
    struct target_grant grant = {argument->flag->name, argument->value, .base = argument->base};
    int flag = argument->flag->val;
    /* --stop must work even when a target or a program no longer exists. */
    bool serves = config->action == ACTION_SERVE;

    switch (flag) {
    case FLAG_ALLOW:
        if (key_parse(argument->value, ARENA_PUSH(arena, config->allowed, config->allowed_count),
                      err))
            return fail(err, "--allow: %s; give it what `iolab key` prints", err->text);
        return 0;
    case FLAG_DIR:
    case FLAG_DEVICE:
    case FLAG_READ_ONLY_DIR:
    case FLAG_READ_ONLY_DEVICE:
        grant.device = flag == FLAG_DEVICE || flag == FLAG_READ_ONLY_DEVICE;
        grant.read_only = flag == FLAG_READ_ONLY_DIR || flag == FLAG_READ_ONLY_DEVICE;
        return serves ? grants_add_target(config->machine, grant, arena, err) : 0;
    case FLAG_ALLOW_SETTING:
        return grants_add_settings(config->machine, argument->value, arena, err);
    case FLAG_KNOB:
        return serves
                   ? grants_add_knob(config->machine, argument->value, argument->base, arena, err)
                   : 0;
    case FLAG_ALLOW_PROGRAM:
        return serves ? grants_add_program(config->machine, argument->value, argument->base, arena,
                                           err)
                      : 0;
    case FLAG_LISTEN:
    case FLAG_CONNECT:
        config->listens |= flag == FLAG_LISTEN;
        config->dials |= flag == FLAG_CONNECT;
        return address_parse(argument->value, &config->address, err)
                   ? fail_at(err, "--%s", argument->flag->name)
                   : 0;
    case FLAG_TOKEN_FILE:
        config->token_file = config_file_path(argument->base, argument->value, arena);
        return 0;
    case FLAG_LEASE:
        return lease_parse(argument->value, &config->lease, err);
    case FLAG_STATE:
        config->state = config_file_path(argument->base, argument->value, arena);
        return 0;
    default:
        return 0;
    }
}

static void apply_switch(struct config *config, int flag)
{
    static const enum action actions[COUNT_OF(flags)] = {
        [FLAG_STOP] = ACTION_STOP,           [FLAG_RESTORE] = ACTION_RESTORE,
        [FLAG_PRINT_KEY] = ACTION_PRINT_KEY, [FLAG_VERSION] = ACTION_VERSION,
        [FLAG_HELP] = ACTION_HELP,
    };

    config->daemon |= flag == FLAG_DAEMON;
    config->exit_with_stdin |= flag == FLAG_EXIT_WITH_STDIN;
    if (actions[flag] != ACTION_SERVE)
        config->action = actions[flag];
}

static int read_file(const char *path, struct arguments *arguments, struct arena *arena,
                     struct error *err)
{
    const char *slash = strrchr(path, '/');
    const char *base = arena_strndup(arena, path, slash ? (size_t)(slash + 1 - path) : 0);
    struct config_file file;

    if (config_file_read(path, &file, arena, err))
        return -1;
    for (const struct config_line *line = file.lines; line < file.lines + file.count; line++) {
        const struct option *flag = find_flag(line->name);

        if (!flag || !flag->has_arg || flag->val == FLAG_CONFIG)
            return fail(err,
                        "%s: '%s' is not a setting; choose from allow, dir, device, read-only-dir, "
                        "read-only-device, allow-setting, knob, allow-program, listen, connect, "
                        "token-file, lease and state",
                        line->place, line->name);
        if (!*line->value)
            return fail(err, "%s: %s has no value; write NAME = VALUE", line->place, line->name);
        *ARENA_PUSH(arena, arguments->list, arguments->count) =
            (struct argument){flag, line->value, base, line->place};
    }
    return 0;
}

/* A launcher such as ssh has a shell read the command line, and one such as srun does not. */
static const char *decode_word(const char *word, struct arena *arena)
{
    size_t length = strlen(word);
    unsigned char *decoded = arena_calloc(arena, 1, length);

    if (!text_starts_with(word, HEX_FLAG) ||
        sodium_hex2bin(decoded, length - 1, word + strlen(HEX_FLAG), length - strlen(HEX_FLAG),
                       NULL, NULL, NULL))
        return word;
    return (const char *)decoded;
}

/*
 * getopt_long, with two differences. A name may be in any case. It may not be abbreviated, since a
 * later version's new flag could make an abbreviation ambiguous.
 */
static const struct option *next_flag(int argc, char **argv, struct arena *arena, struct error *err)
{
    const char *word = strcmp(argv[optind], "-h") ? decode_word(argv[optind], arena) : "--help";
    size_t length = strcspn(word, "=");
    bool is_flag = text_starts_with(word, "--");
    const struct option *flag =
        is_flag ? find_flag(arena_strndup(arena, word + 2, length - 2)) : NULL;
    int code = '?';

    if (flag) {
        argv[optind] = arena_printf(arena, "--%s%s", flag->name, word + length);
        code = getopt_long(argc, argv, "+:", flags, NULL);
    }
    if (flag && code == flag->val)
        return flag;
    error_set(err, ERROR_FAILED,
              !is_flag      ? "unexpected '%s'; repeat --allow or --dir for each value"
              : code == ':' ? "%s needs a value; see iolab-agent --help"
                            : "%s is not a flag; see iolab-agent --help",
              word);
    return NULL;
}

/* Values from files are applied first, so that the command line outranks them. */
static int read_flags(struct config *config, int argc, char **argv, struct arena *arena,
                      struct error *err)
{
    struct arguments all = {0}, of_command_line = {0};

    while (optind < argc) {
        const struct option *flag = next_flag(argc, argv, arena, err);

        if (!flag || (flag->val == FLAG_CONFIG && read_file(optarg, &all, arena, err)))
            return -1;
        if (flag->has_arg)
            *ARENA_PUSH(arena, of_command_line.list, of_command_line.count) =
                (struct argument){flag, optarg, "", ""};
        else
            apply_switch(config, flag->val);
    }
    FOR_EACH (argument, of_command_line)
        *ARENA_PUSH(arena, all.list, all.count) = *argument;
    FOR_EACH (argument, all)
        if (apply_value(config, argument, arena, err))
            return *argument->place ? fail_at(err, "%s", argument->place) : -1;
    return 0;
}

/* The variable is taken out of the environment, which a job's program would inherit. */
static int read_token(struct config *config, struct arena *arena, struct error *err)
{
    const char *given = getenv(TOKEN_VARIABLE),
               *place = given ? TOKEN_VARIABLE : config->token_file;
    struct text token = {0};
    int status = 0;

    if (given)
        text_join(&token, "", given);
    else if (file_read(place, 4096, &token))
        status = fail(err,
                      "it has no token: " TOKEN_VARIABLE " is not set, and %s cannot be read here "
                      "(%s); have the launcher pass the variable on, as `mpirun -x " TOKEN_VARIABLE
                      "` does, or share that file",
                      place, strerror(errno));
    unsetenv(TOKEN_VARIABLE);
    config->token = ARENA_NEW(arena, struct keypair);
    if (!status && keypair_parse(text_trim(text_finish(&token, arena)), config->token, err))
        status =
            fail(err, "%s is not a token, which is 64 hexadecimal digits; copy it again", place);
    text_free(&token);
    return status;
}

static int check_dialling(struct config *config, struct arena *arena, struct error *err)
{
    if (!config->dials)
        return config->token_file ? fail(err, "--token-file is for --connect; give that too") : 0;
    if (config->listens)
        return fail(err, "an agent either listens or dials; drop --listen or --connect");
    if (!config->address.port || address_is_wildcard(&config->address))
        return fail(err, "--connect needs the controller's own address and port, as in lab1:7466");
    return config->token_file || getenv(TOKEN_VARIABLE) ? read_token(config, arena, err) : 0;
}

int config_parse(struct config *config, int argc, char **argv, struct arena *arena,
                 struct error *err)
{
    char *state = file_xdg_path("XDG_STATE_HOME", ".local/state", "iolab-agent");

    *config = (struct config){
        .machine = wire_new(arena, &worker__machine__descriptor),
        .address = {"127.0.0.1", DEFAULT_PORT},
        .lease = DEFAULT_LEASE,
        .state = state ? arena_strdup(arena, state) : NULL,
    };
    free(state);
    if (read_flags(config, argc, argv, arena, err))
        return -1;
    if (config->action == ACTION_HELP || config->action == ACTION_VERSION)
        return 0;
    if (!config->state)
        return fail(err, "HOME is not set, so there is nowhere for the key; give --state DIR");
    config->machine->state = config->state;
    if (config->action != ACTION_SERVE)
        return 0;
    if (config->daemon && config->exit_with_stdin)
        return fail(err, "--daemon has no input for --exit-with-stdin to watch; drop one");
    if (!config->allowed_count)
        return fail(err, "no controller is allowed; give --allow with what `iolab key` prints");
    if (!config->machine->n_targets)
        return fail(err, "there is nowhere to run trials; give --dir DIR or --device DEV");
    return check_dialling(config, arena, err) ? -1
                                              : grants_name_targets(config->machine, arena, err);
}
