#include "agent/settings.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "agent/config.h"
#include "agent/os/os.h"
#include "proto/bounds.h"
#include "proto/clock.h"
#include "proto/files.h"
#include "proto/numbers.h"
#include "proto/wire.h"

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
    "                       command line add to them, or replace them. Its\n"
    "                       relative paths are from its own directory\n"
    "  --daemon             go into the background, with a log in the state\n"
    "  --exit-with-stdin    stop when standard input ends\n"
    "  --stop               stop the agent that is using the state\n"
    "  --print-key          print the agent's public key, making it on first use\n"
    "  --version, --help\n"
    "\n"
    "Example:\n"
    "  iolab-agent --allow 5f3a...c2 --dir ssd=/mnt/ssd --listen 0.0.0.0:7465\n";

struct flag {
    const char *name;
    enum {
        FLAG_ALLOW,
        FLAG_TARGET,
        FLAG_LISTEN,
        FLAG_LEASE,
        FLAG_STATE,
        FLAG_CONFIG, /* the last that takes a value */
        FLAG_DAEMON,
        FLAG_EXIT_WITH_STDIN,
        FLAG_ERRAND,
    } kind;
    enum errand errand;
};

static const struct flag flags[] = {
    {"allow", .kind = FLAG_ALLOW},
    {"dir", .kind = FLAG_TARGET},
    {"device", .kind = FLAG_TARGET},
    {"read-only-dir", .kind = FLAG_TARGET},
    {"read-only-device", .kind = FLAG_TARGET},
    {"listen", .kind = FLAG_LISTEN},
    {"lease", .kind = FLAG_LEASE},
    {"state", .kind = FLAG_STATE},
    {"config", .kind = FLAG_CONFIG},
    {"daemon", .kind = FLAG_DAEMON},
    {"exit-with-stdin", .kind = FLAG_EXIT_WITH_STDIN},
    {"stop", FLAG_ERRAND, ERRAND_STOP},
    {"print-key", FLAG_ERRAND, ERRAND_PRINT_KEY},
    {"version", FLAG_ERRAND, ERRAND_VERSION},
    {"help", FLAG_ERRAND, ERRAND_HELP},
    {0},
};

/* A flag of the command line, or a line of a configuration file. */
struct given {
    const struct flag *flag;
    const char *value;
    const char *base, *place; /* of a line; otherwise empty */
};

struct givens {
    struct given *list;
    size_t count;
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

/* `base` is the directory of a configuration file, with its slash; or empty. */
static char *path_from(const char *base, const char *path, struct arena *arena)
{
    return adopt(arena,
                 file_absolute(*path == '/' ? path : arena_printf(arena, "%s%s", base, path)));
}

static int add_target(Worker__Site *site, struct given given, struct arena *arena,
                      struct error *err)
{
    const char *flag = given.flag->name, *argument = given.value, *path = argument;
    bool device = text_ends_with(flag, "device"), read_only = text_starts_with(flag, "read-only");
    size_t name_length = strcspn(argument, "=/"), at = site->n_targets;
    Worker__Target *target = WIRE_ADD(arena, site, targets, &worker__target__descriptor);
    char real[PATH_MAX];
    struct stat about;

    if (argument[name_length] == '=') {
        target->name = arena_strndup(arena, argument, name_length);
        path += name_length + 1;
        if (!name_length || name_length > MAX_NAME_BYTES || strchr(target->name, ':') ||
            !text_is_plain(target->name))
            return fail(err, "--%s %s: a target's name is short plain text with no ':'", flag,
                        argument);
    }
    target->given = path_from(given.base, path, arena);
    if (!*path || !realpath(target->given, real) || stat(real, &about))
        return fail(err, "--%s %s: %s; name a %s that exists", flag, path,
                    strerror(*path ? errno : ENOENT), device ? "device" : "directory");
    if (device ? !os_is_disk(&about) : !S_ISDIR(about.st_mode))
        return fail(err, "--%s %s: it is not a %s; --dir takes directories, and --device disks",
                    flag, path, device ? "block device" : "directory");
    target->path = arena_strdup(arena, real);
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

        if (!target->device)
            target->mount_point = os_find_mount(target->path, arena).point;
        if (!target->name) {
            char *point = target->device ? target->given : target->mount_point;

            target->name = name_is_taken(site, target, point) ? target->path : point;
        }
        if (name_is_taken(site, target, target->name))
            return fail(err, "two targets are called %s; tell them apart with NAME=", target->name);
    }
    return 0;
}

static int take_setting(struct settings *settings, struct given given, struct arena *arena,
                        struct error *err)
{
    switch (given.flag->kind) {
    case FLAG_ALLOW:
        if (key_parse(given.value, ARENA_PUSH(arena, settings->allowed, settings->allowed_count),
                      err))
            return fail(err, "--allow: %s; give it what `iolab key` prints", err->text);
        return 0;
    case FLAG_TARGET: /* one that has gone must not keep an agent from being stopped */
        return settings->errand == ERRAND_SERVE ? add_target(settings->site, given, arena, err) : 0;
    case FLAG_LEASE:
        return lease_parse(given.value, &settings->lease, err);
    case FLAG_LISTEN:
        return address_parse(given.value, &settings->listen, err) ? fail_at(err, "%s", "--listen")
                                                                  : 0;
    default:
        settings->state = path_from(given.base, given.value, arena);
        return 0;
    }
}

static const struct flag *find_flag(const char *name)
{
    const struct flag *flag = flags;

    while (flag->name && strcasecmp(flag->name, name) != 0)
        flag++;
    return flag->name ? flag : NULL;
}

static int read_config(const char *path, struct givens *givens, struct arena *arena,
                       struct error *err)
{
    const char *slash = strrchr(path, '/');
    const char *base = arena_strndup(arena, path, slash ? (size_t)(slash + 1 - path) : 0);
    struct config config;

    if (config_read(path, &config, arena, err))
        return -1;
    for (const struct config_line *line = config.lines; line < config.lines + config.count;
         line++) {
        const struct flag *flag = find_flag(line->name);

        if (!flag || flag->kind >= FLAG_CONFIG)
            return fail(err,
                        "%s: '%s' is not a setting; choose from allow, dir, device, read-only-dir, "
                        "read-only-device, listen, lease and state",
                        line->place, line->name);
        if (!*line->value)
            return fail(err, "%s: %s has no value; write NAME = VALUE", line->place, line->name);
        *ARENA_PUSH(arena, givens->list, givens->count) =
            (struct given){flag, line->value, base, line->place};
    }
    return 0;
}

/* Names must be whole, or a later version's new flag could make an abbreviation ambiguous. */
static int read_arguments(struct settings *settings, char **words, struct givens *of_files,
                          struct givens *own, struct arena *arena, struct error *err)
{
    for (const char *word; (word = *words++);) {
        const char *value = strchr(word = strcmp(word, "-h") ? word : "--help", '=');
        const struct flag *flag;

        if (!text_starts_with(word, "--"))
            return fail(err, "unexpected '%s'; repeat --allow or --dir for each value", word);
        flag = find_flag(arena_strndup(arena, word + 2, strcspn(word + 2, "=")));
        if (!flag || (value && flag->kind > FLAG_CONFIG))
            return fail(err, "%s is not a flag; see iolab-agent --help", word);
        if (flag->kind <= FLAG_CONFIG && !(value = value ? value + 1 : *words++))
            return fail(err, "%s needs a value; see iolab-agent --help", word);
        if (flag->kind == FLAG_CONFIG && read_config(value, of_files, arena, err))
            return -1;
        if (flag->kind < FLAG_CONFIG)
            *ARENA_PUSH(arena, own->list, own->count) = (struct given){flag, value, "", ""};
        settings->daemon |= flag->kind == FLAG_DAEMON;
        settings->exit_with_stdin |= flag->kind == FLAG_EXIT_WITH_STDIN;
        if (flag->errand)
            settings->errand = flag->errand;
    }
    return 0;
}

/* Files come first, so that the command line outranks them. */
static int read_flags(struct settings *settings, char **words, struct arena *arena,
                      struct error *err)
{
    struct givens all = {0}, own = {0};

    if (read_arguments(settings, words, &all, &own, arena, err))
        return -1;
    for (size_t i = 0; i < own.count; i++)
        *ARENA_PUSH(arena, all.list, all.count) = own.list[i];
    for (size_t i = 0; i < all.count; i++)
        if (take_setting(settings, all.list[i], arena, err))
            return *all.list[i].place ? fail_at(err, "%s", all.list[i].place) : -1;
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
    if (read_flags(settings, argv + (argc > 0), arena, err))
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
