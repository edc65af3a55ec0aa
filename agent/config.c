#include "agent/config.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "agent/config_file.h"
#include "agent/grants.h"
#include "common/clock.h"
#include "common/files.h"
#include "proto/bounds.h"
#include "proto/wire.h"

const char config_help[] =
    "Usage: iolab-agent --allow KEY... --dir [NAME=]DIR... [OPTION]...\n"
    "       iolab-agent [--state DIR] --print-key | --stop | --restore\n"
    "\n"
    "Runs the trials that an iolab controller sends, on the targets named here and\n"
    "nowhere else. Once listening, it prints the command that registers it.\n"
    "\n"
    "  --allow KEY          admit the controller whose `iolab key` this is\n"
    "  --dir [NAME=]DIR     a directory that trials may use\n"
    "  --device [NAME=]DEV  a block device that trials may use when they name it\n"
    "  --read-only-dir [NAME=]DIR, --read-only-device [NAME=]DEV\n"
    "                       the same, but nothing there is written or created\n"
    "  --allow-setting GLOB settings that trials may change, such as 'sysctl.vm.*'\n"
    "                       or mkfs. Some sysctls amount to root\n"
    "  --knob NAME=PROGRAM  the setting knob.NAME. PROGRAM prints its value, or\n"
    "                       sets it to the one argument that it is given\n"
    "  --allow-program [NAME=]PATH\n"
    "                       a program that jobs may run, with any arguments. A\n"
    "                       shell or an interpreter amounts to a login\n"
    "  --listen HOST:PORT   default 127.0.0.1:7465. 0.0.0.0 or [::] is every\n"
    "                       address, and port 0 is any port\n"
    "  --lease TIME         how long a silent controller keeps it; default 60s\n"
    "  --state DIR          holds its key and unsent results; by default\n"
    "                       ~/.local/state/iolab-agent\n"
    "  --config FILE        read flags from lines of NAME = VALUE. Those on the\n"
    "                       command line add to them, or replace them. Its\n"
    "                       relative paths are from its own directory\n"
    "  --daemon             go into the background, with a log in the state\n"
    "  --exit-with-stdin    stop when standard input ends\n"
    "  --stop               stop the agent that is using the state\n"
    "  --restore            put back the settings that a killed agent had changed,\n"
    "                       as one does when it starts\n"
    "  --print-key          print the agent's public key, making it on first use\n"
    "  --version, --help\n"
    "\n"
    "Example:\n"
    "  iolab-agent --allow 5f3a...c2 --dir ssd=/mnt/ssd --listen 0.0.0.0:7465\n";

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
        /* --stop must work even when a target no longer exists. */
        return config->action == ACTION_SERVE
                   ? grants_add_target(config->machine, grant, arena, err)
                   : 0;
    case FLAG_ALLOW_SETTING:
        return grants_add_settings(config->machine, argument->value, arena, err);
    case FLAG_KNOB:
        return config->action == ACTION_SERVE
                   ? grants_add_knob(config->machine, argument->value, argument->base, arena, err)
                   : 0;
    case FLAG_ALLOW_PROGRAM:
        return config->action == ACTION_SERVE ? grants_add_program(config->machine, argument->value,
                                                                   argument->base, arena, err)
                                              : 0;
    case FLAG_LISTEN:
        return address_parse(argument->value, &config->listen, err) ? fail_at(err, "%s", "--listen")
                                                                    : 0;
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
            return fail(
                err,
                "%s: '%s' is not a setting; choose from allow, dir, device, read-only-dir, "
                "read-only-device, allow-setting, knob, allow-program, listen, lease and state",
                line->place, line->name);
        if (!*line->value)
            return fail(err, "%s: %s has no value; write NAME = VALUE", line->place, line->name);
        *ARENA_PUSH(arena, arguments->list, arguments->count) =
            (struct argument){flag, line->value, base, line->place};
    }
    return 0;
}

/*
 * getopt_long, with two differences. A name may be in any case. It may not be abbreviated, since a
 * later version's new flag could make an abbreviation ambiguous.
 */
static const struct option *next_flag(int argc, char **argv, struct arena *arena, struct error *err)
{
    const char *word = strcmp(argv[optind], "-h") ? argv[optind] : "--help";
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

int config_parse(struct config *config, int argc, char **argv, struct arena *arena,
                 struct error *err)
{
    char *state = file_xdg_path("XDG_STATE_HOME", ".local/state", "iolab-agent");

    *config = (struct config){
        .machine = wire_new(arena, &worker__machine__descriptor),
        .listen = {"127.0.0.1", DEFAULT_PORT},
        .lease = 60 * SECOND,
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
    return grants_name_targets(config->machine, arena, err);
}
