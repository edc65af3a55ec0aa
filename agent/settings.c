#include "agent/settings.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "agent/os/os.h"
#include "proto/bounds.h"
#include "proto/files.h"
#include "proto/numbers.h"
#include "proto/units.h"
#include "proto/wire.h"

#define MAX_CONFIG_BYTES (1u << 20)

const char settings_help[] =
    "Usage: iolab-agent --allow KEY... --dir [NAME=]DIR... [OPTION]...\n"
    "       iolab-agent [--state DIR] --print-key | --stop\n"
    "\n"
    "Runs the trials that an iolab controller sends, on the targets named here and\n"
    "nowhere else. Once listening, it prints the command that registers it.\n"
    "\n"
    "  --allow KEY          admit the controller whose `iolab key` this is\n"
    "  --dir [NAME=]DIR     a directory that trials may use\n"
    "  --device [NAME=]DEV  a block device that trials may use when they name it\n"
    "  --read-only-dir [NAME=]DIR, --read-only-device [NAME=]DEV\n"
    "                       the same, but nothing there is written or created\n"
    "  --listen HOST:PORT   default 127.0.0.1:7465. 0.0.0.0 or [::] is every\n"
    "                       address, and port 0 is any port\n"
    "  --lease TIME         how long a silent controller keeps it; default 60s\n"
    "  --state DIR          holds its key and unsent results; by default\n"
    "                       ~/.local/state/iolab-agent\n"
    "  --config FILE        read flags from lines of NAME = VALUE. Those on the\n"
    "                       command line add to them, or replace them\n"
    "  --daemon             go into the background, with a log in the state\n"
    "  --exit-with-stdin    stop when standard input ends\n"
    "  --stop               stop the agent that is using the state\n"
    "  --print-key          print the agent's public key, making it on first use\n"
    "  --version, --help\n"
    "\n"
    "Example:\n"
    "  iolab-agent --allow 5f3a...c2 --dir ssd=/mnt/ssd --listen 0.0.0.0:7465\n";

static const struct option flags[] = {
    {"allow", required_argument, NULL, 'a'},
    {"dir", required_argument, NULL, 'd'},
    {"device", required_argument, NULL, 'D'},
    {"listen", required_argument, NULL, 'l'},
    {"state", required_argument, NULL, 's'},
    {"exit-with-stdin", no_argument, NULL, 'x'},
    {"print-key", no_argument, NULL, 'k'},
    {"version", no_argument, NULL, 'V'},
    {"read-only-dir", required_argument, NULL, 'r'},
    {"read-only-device", required_argument, NULL, 'R'},
    {"lease", required_argument, NULL, 'L'},
    {"config", required_argument, NULL, 'c'},
    {"daemon", no_argument, NULL, 'b'},
    {"stop", no_argument, NULL, 'S'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static char *adopt(struct arena *arena, char *allocated)
{
    char *copy = allocated ? arena_strdup(arena, allocated) : NULL;

    free(allocated);
    return copy;
}

static int rank_of(const Worker__Target *target)
{
    return target->device ? 2 : target->read_only;
}

static int add_target(Worker__Site *site, const char *argument, bool device, bool read_only,
                      struct arena *arena, struct error *err)
{
    const char *flag = device ? "--device" : "--dir", *path = argument;
    size_t name_length = strcspn(argument, "=/"), at = site->n_targets;
    Worker__Target *target = WIRE_ADD(arena, site, targets, &worker__target__descriptor);
    char real[PATH_MAX];
    struct stat about;

    if (argument[name_length] == '=') {
        target->name = arena_strndup(arena, argument, name_length);
        path += name_length + 1;
        if (!name_length || name_length > MAX_NAME_BYTES || strchr(target->name, ':') ||
            !text_is_plain(target->name))
            return fail(err, "%s %s: a target's name is short plain text with no ':'", flag,
                        argument);
    }
    if (!realpath(path, real) || stat(real, &about))
        return fail(err, "%s %s: %s; name a %s that exists", flag, path, strerror(errno),
                    device ? "device" : "directory");
    if (device ? !os_is_disk(&about) : !S_ISDIR(about.st_mode))
        return fail(err, "%s %s: it is not a %s; --dir takes directories, and --device disks", flag,
                    path, device ? "block device" : "directory");
    target->path = arena_strdup(arena, real);
    target->given = adopt(arena, file_absolute(path));
    WIRE_SET(target, device, device);
    WIRE_SET(target, read_only, read_only);
    for (; at && rank_of(site->targets[at - 1]) > rank_of(target); at--)
        site->targets[at] = site->targets[at - 1];
    site->targets[at] = target;
    return 0;
}

static bool name_is_taken(const Worker__Site *site, const Worker__Target *asker, const char *name)
{
    for (size_t i = 0; i < site->n_targets; i++)
        if (site->targets[i] != asker && site->targets[i]->name &&
            !strcmp(site->targets[i]->name, name))
            return true;
    return false;
}

/* A directory goes by its mount point, so that its history does not depend on the directory. */
static int name_targets(Worker__Site *site, struct arena *arena, struct error *err)
{
    for (size_t i = 0; i < site->n_targets; i++) {
        Worker__Target *target = site->targets[i];

        if (!target->name) {
            char *point = target->device ? target->path : os_find_mount(target->path, arena).point;

            target->name = name_is_taken(site, target, point) ? target->path : point;
        }
        if (name_is_taken(site, target, target->name))
            return fail(err, "two targets are called %s; tell them apart with NAME=", target->name);
    }
    return 0;
}

static int take_flag(struct settings *settings, int flag, const char *value, struct arena *arena,
                     struct error *err)
{
    switch (flag) {
    case 'a':
        if (key_parse(value, ARENA_PUSH(arena, settings->allowed, settings->allowed_count), err))
            return fail(err, "--allow: %s; give it what `iolab key` prints", err->text);
        return 0;
    case 'd':
    case 'D':
    case 'r':
    case 'R':
        return add_target(settings->site, value, flag == 'D' || flag == 'R',
                          flag == 'r' || flag == 'R', arena, err);
    case 'L':
        return lease_parse(value, &settings->lease, err);
    case 'l':
        return address_parse(value, &settings->listen, err) ? fail_at(err, "%s", "--listen") : 0;
    case 's':
        settings->state = adopt(arena, file_absolute(value));
        return 0;
    case 'c':
        return 0; /* it has been read already */
    case 'b':
        settings->daemon = true;
        return 0;
    case 'S':
        settings->errand = ERRAND_STOP;
        return 0;
    case 'x':
        settings->exit_with_stdin = true;
        return 0;
    default:
        settings->errand = flag == 'k'   ? ERRAND_PRINT_KEY
                           : flag == 'V' ? ERRAND_VERSION
                                         : ERRAND_HELP;
        return 0;
    }
}

static int take_line(struct settings *settings, char *line, struct arena *arena, struct error *err)
{
    char *name = line + strspn(line, "-"), *value = name + strcspn(name, " \t=");
    const struct option *flag = flags;
    size_t length = (size_t)(value - name);

    value += strspn(value, " \t");
    value = text_trim(value + (*value == '='));
    name[length] = '\0';
    for (char *underscore; (underscore = strchr(name, '_'));)
        *underscore = '-';
    while (flag->name && strcasecmp(flag->name, name) != 0)
        flag++;
    if (!flag->name || flag->has_arg == no_argument || flag->val == 'c')
        return fail(err,
                    "'%s' is not a setting; choose from allow, dir, device, read-only-dir, "
                    "read-only-device, listen, lease and state",
                    name);
    if (!*value)
        return fail(err, "%s has no value; write NAME = VALUE", name);
    return take_flag(settings, flag->val, value, arena, err);
}

/* A comment takes a whole line, or follows a space. */
static int read_config(struct settings *settings, const char *path, struct arena *arena,
                       struct error *err)
{
    struct text text = {0};
    int status = file_read(path, MAX_CONFIG_BYTES, &text), code = errno, number = 1;
    size_t size = text.length;
    char *rest = text_finish(&text, arena);

    if (status)
        return fail_code(err, code, "cannot read %s", path);
    if (strlen(rest) != size)
        return fail(err, "%s is not text; save it as UTF-8", path);
    rest += text_starts_with(rest, "\xef\xbb\xbf") ? 3 : 0;
    for (char *line; (line = strsep(&rest, "\n")); number++) {
        for (char *at = line; *at; at++) {
            if (*at == '#' && (at == line || at[-1] == ' ' || at[-1] == '\t')) {
                *at = '\0';
                break;
            }
        }
        line = text_trim(line);
        if (*line && *line != ';' && take_line(settings, line, arena, err))
            return fail_at(err, "%s:%d", path, number);
    }
    return 0;
}

struct given {
    int flag;
    const char *value;
};

/* Files come first, so that the command line outranks them. */
static int read_flags(struct settings *settings, int argc, char **argv, struct arena *arena,
                      struct error *err)
{
    struct given *given = NULL;
    size_t count = 0;

    for (int flag; (flag = getopt_long(argc, argv, ":h", flags, NULL)) != -1;) {
        if (flag == '?' || flag == ':')
            return fail(err, "%s %s; see iolab-agent --help", argv[optind - 1],
                        flag == ':' ? "needs a value" : "is not a flag");
        if (flag == 'c' && read_config(settings, optarg, arena, err))
            return -1;
        *ARENA_PUSH(arena, given, count) = (struct given){flag, optarg};
    }
    if (optind < argc)
        return fail(err, "unexpected '%s'; repeat --allow or --dir for each value", argv[optind]);
    for (size_t i = 0; i < count; i++)
        if (take_flag(settings, given[i].flag, given[i].value, arena, err))
            return -1;
    return 0;
}

int settings_parse(struct settings *settings, int argc, char **argv, struct arena *arena,
                   struct error *err)
{
    *settings = (struct settings){
        .site = wire_new(arena, &worker__site__descriptor),
        .listen = {"127.0.0.1", DEFAULT_PORT},
        .lease = 60 * SECOND,
        .state = adopt(arena, file_xdg_path("XDG_STATE_HOME", ".local/state", "iolab-agent")),
    };
    if (read_flags(settings, argc, argv, arena, err))
        return -1;
    if (settings->errand == ERRAND_HELP || settings->errand == ERRAND_VERSION)
        return 0;
    if (!settings->state)
        return fail(err, "HOME is not set, so there is nowhere for the key; give --state DIR");
    if (settings->errand != ERRAND_SERVE)
        return 0;
    if (settings->daemon && settings->exit_with_stdin)
        return fail(err, "--daemon has no input for --exit-with-stdin to watch; drop one");
    if (!settings->allowed_count)
        return fail(err, "no controller is allowed; give --allow with what `iolab key` prints");
    if (!settings->site->n_targets)
        return fail(err, "there is nowhere to run trials; give --dir DIR or --device DEV");
    return name_targets(settings->site, arena, err);
}
