#include "agent/settings.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "agent/os/os.h"
#include "proto/bounds.h"
#include "proto/files.h"
#include "proto/numbers.h"
#include "proto/units.h"
#include "proto/wire.h"

const char settings_help[] =
    "Usage: iolab-agent --allow KEY... --dir [NAME=]DIR... [OPTION]...\n"
    "       iolab-agent [--state DIR] --print-key\n"
    "\n"
    "Runs the trials that an iolab controller sends, on the targets named here and nowhere else.\n"
    "Once listening, it prints the command that registers it with the controller.\n"
    "\n"
    "  --allow KEY          admit the controller with this key, which `iolab key` prints\n"
    "  --dir [NAME=]DIR     a directory that trials may use\n"
    "  --device [NAME=]DEV  a block device that trials may use when they name it\n"
    "  --read-only-dir [NAME=]DIR, --read-only-device [NAME=]DEV\n"
    "                       the same, but nothing there is ever written or created\n"
    "  --lease TIME         how long a silent controller keeps the agent; default 60s\n"
    "  --listen HOST:PORT   default 127.0.0.1:7465; 0.0.0.0 is every address, and port 0 any port\n"
    "  --state DIR          holds its key and unsent results; default ~/.local/state/iolab-agent\n"
    "  --exit-with-stdin    stop when standard input ends\n"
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

static int take_flag(struct settings *settings, int flag, struct arena *arena, struct error *err)
{
    switch (flag) {
    case 'a':
        if (key_parse(optarg, ARENA_PUSH(arena, settings->allowed, settings->allowed_count), err))
            return fail(err, "--allow: %s; give it what `iolab key` prints", err->text);
        return 0;
    case 'd':
    case 'D':
    case 'r':
    case 'R':
        return add_target(settings->site, optarg, flag == 'D' || flag == 'R',
                          flag == 'r' || flag == 'R', arena, err);
    case 'L':
        return lease_parse(optarg, &settings->lease, err);
    case 'l':
        return address_parse(optarg, &settings->listen, err) ? fail_at(err, "%s", "--listen") : 0;
    case 's':
        settings->state = adopt(arena, file_absolute(optarg));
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

int settings_parse(struct settings *settings, int argc, char **argv, struct arena *arena,
                   struct error *err)
{
    *settings = (struct settings){
        .site = wire_new(arena, &worker__site__descriptor),
        .listen = {"127.0.0.1", DEFAULT_PORT},
        .lease = 60 * SECOND,
        .state = adopt(arena, file_xdg_path("XDG_STATE_HOME", ".local/state", "iolab-agent")),
    };
    for (int flag; (flag = getopt_long(argc, argv, ":h", flags, NULL)) != -1;) {
        if (flag == '?' || flag == ':')
            return fail(err, "%s %s; see iolab-agent --help", argv[optind - 1],
                        flag == ':' ? "needs a value" : "is not a flag");
        if (take_flag(settings, flag, arena, err))
            return -1;
    }
    if (optind < argc)
        return fail(err, "unexpected '%s'; repeat --allow or --dir for each value", argv[optind]);
    if (settings->errand == ERRAND_HELP || settings->errand == ERRAND_VERSION)
        return 0;
    if (!settings->state)
        return fail(err, "HOME is not set, so there is nowhere for the key; give --state DIR");
    if (settings->errand == ERRAND_PRINT_KEY)
        return 0;
    if (!settings->allowed_count)
        return fail(err, "no controller is allowed; give --allow with what `iolab key` prints");
    if (!settings->site->n_targets)
        return fail(err, "there is nowhere to run trials; give --dir DIR or --device DEV");
    return name_targets(settings->site, arena, err);
}
