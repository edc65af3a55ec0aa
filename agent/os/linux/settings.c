/* Settings that are files of /proc/sys and /sys. */
#include "agent/os/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/os/linux/procfs.h"
#include "common/files.h"
#include "proto/settings.h"

#define SYSCTL "/proc/sys/"
#define CPUFREQ "/sys/devices/system/cpu/cpufreq/"
#define MAX_VALUE_BYTES 4096

const char os_lock_directory[] = "/run/lock";

/* Writing one of these does something, or can never be undone. */
static const char irreversible[] =
    "vm/drop_caches vm/compact_memory vm/stat_refresh kernel/modules_disabled kernel/tainted "
    "kernel/kexec_load_disabled kernel/kexec_load_limit_panic kernel/kexec_load_limit_reboot "
    "kernel/unprivileged_bpf_disabled kernel/yama/ptrace_scope kernel/ns_last_pid kernel/cad_pid "
    "kernel/usermodehelper/bset kernel/usermodehelper/inheritable";

/* Two ways to state one limit. Setting either makes the other 0, which means "not in use". */
static const struct {
    const char *ratio, *amount;
} twins[] = {
    {SYSCTL "vm/dirty_ratio", SYSCTL "vm/dirty_bytes"},
    {SYSCTL "vm/dirty_background_ratio", SYSCTL "vm/dirty_background_bytes"},
    {SYSCTL "vm/overcommit_ratio", SYSCTL "vm/overcommit_kbytes"},
};

/* What else the kernel may change with a file. A relative glob is from the file's directory. */
static const struct {
    const char *file, *followers;
} side_effects[] = {
    {"*/queue/scheduler", "{iosched/*,nr_requests,async_depth,wbt_lat_usec}"},
    {"*/queue/nr_requests", "{iosched/async_depth,async_depth}"},
    {"*/queue/*", "read_ahead_kb"}, /* since Linux 6.10, any limit of a queue recomputes it */
    {"/sys/kernel/mm/transparent_hugepage/*enabled", SYSCTL "vm/min_free_kbytes"},
    {CPUFREQ "*/scaling_governor", "{.,..}/{ondemand,conservative,schedutil}/*"},
    {CPUFREQ "*/scaling_governor", "energy_performance_preference"},
    {SYSCTL "net/ipv4/ip_forward", "conf/*/{forwarding,accept_redirects}"},
};

static bool is_setting(const struct stat *about)
{
    return S_ISREG(about->st_mode) && about->st_mode & S_IRUSR && about->st_mode & S_IWUSR;
}

static void add_followers(const char *pattern, struct os_values *files, struct arena *arena)
{
    glob_t found = {0};
    struct stat about;

    (void)glob(pattern, GLOB_BRACE, NULL, &found); /* a failure leaves it empty */
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (!stat(found.gl_pathv[i], &about) && is_setting(&about))
            ARENA_PUSH(arena, files->list, files->count)->path =
                arena_strdup(arena, found.gl_pathv[i]);
    globfree(&found);
}

static void add_file(const char *path, const char *value, struct os_values *files,
                     struct arena *arena)
{
    const char *directory = dirname(arena_strdup(arena, path));

    *ARENA_PUSH(arena, files->list, files->count) =
        (struct os_value){path, value, strstr(path, "/queue/iosched/") != NULL};
    /* A ratio that already reads as wanted is still not in force while its twin is set. */
    for (size_t i = 0; i < COUNT_OF(twins); i++) {
        if (!strcmp(path, twins[i].ratio))
            *ARENA_PUSH(arena, files->list, files->count) =
                (struct os_value){twins[i].amount, .value = "0"};
        if (!strcmp(path, twins[i].amount))
            add_followers(twins[i].ratio, files, arena);
    }
    for (size_t i = 0; i < COUNT_OF(side_effects); i++) {
        const char *followers = side_effects[i].followers;

        if (fnmatch(side_effects[i].file, path, 0))
            continue;
        add_followers(*followers == '/' ? followers
                                        : arena_printf(arena, "%s/%s", directory, followers),
                      files, arena);
    }
}

/* As for sysctl(8), a dot is a slash, and a slash is a dot within a name such as eth0.100. */
static char *path_of(const char *root, const char *name, struct arena *arena)
{
    char *path = arena_printf(arena, "%s%s", root, strchr(name, '.') + 1);

    for (char *at = path + strlen(root); (at = strpbrk(at, "./")); at++)
        *at = *at == '.' ? '/' : '.';
    return path;
}

/* A policy whose CPUs are all offline cannot be read. */
static int add_governors(const char *value, struct os_values *files, struct arena *arena,
                         struct error *err)
{
    size_t before = files->count;
    glob_t found = {0};

    (void)glob(CPUFREQ "policy*/scaling_governor", 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (procfs_read(arena, found.gl_pathv[i]))
            add_file(arena_strdup(arena, found.gl_pathv[i]), value, files, arena);
    globfree(&found);
    if (files->count == before)
        return unsupported(err, "this kernel does not set the speed of its CPUs, as in most "
                                "virtual machines; run it on another");
    return 0;
}

int os_setting_files(const Iolab__Entry *setting, dev_t disk, struct os_values *files,
                     struct arena *arena, struct error *err)
{
    enum setting_kind kind = setting_kind_of(setting->name);
    const char *root = kind == SETTING_SYSCTL ? SYSCTL : "/sys/kernel/mm/", *path;
    char real[PATH_MAX];

    if (kind == SETTING_GOVERNOR)
        return add_governors(setting->value, files, arena, err);
    if (kind == SETTING_QUEUE) {
        root = procfs_disk_directory(arena, disk);
        if (!root)
            return unsupported(err, "the job's files are on no disk, so they have no queue; "
                                    "choose a target that is");
        root = arena_printf(arena, "%s/queue/", root);
    }
    path = path_of(root, setting->name, arena);
    if (realpath(path, real) && strcmp(real, path) != 0)
        return refuse(err, "%s is a link to %s; name the setting itself", path, real);
    add_file(path, setting->value, files, arena);
    return 0;
}

int os_setting_check(const char *path, struct error *err)
{
    struct stat about;

    if (stat(path, &about))
        return unsupported(
            err, "this kernel has no %s; check the name, whose parts go between dots", path);
    if (S_ISDIR(about.st_mode))
        return refuse(err, "%s is a directory; name one of the settings in it", path);
    if (!(about.st_mode & S_IWUSR))
        return unsupported(err, "%s is read-only in this kernel; choose another setting", path);
    if (!is_setting(&about) ||
        (text_starts_with(path, SYSCTL) && words_contain(irreversible, path + strlen(SYSCTL))))
        return refuse(err, "writing to %s could not be undone; do that yourself, before the run",
                      path);
    if (access(path, W_OK))
        return refuse(err, "cannot write %s: %s; run the agent as root, outside any container",
                      path, strerror(errno));
    return 0;
}

char *os_setting_read(const char *path, struct arena *arena)
{
    char *text = procfs_read(arena, path);

    for (char *tab = text; tab && (tab = strchr(tab, '\t'));)
        *tab = ' ';
    return text_starts_with(path, SYSCTL) ? text : procfs_chosen(text);
}

/* In one call, since each is taken for a whole value. Without the newline, "" would do nothing. */
int os_setting_write(const char *path, const char *value)
{
    char line[MAX_VALUE_BYTES + 2];
    int length = snprintf(line, sizeof line, "%.*s\n", MAX_VALUE_BYTES, value);
    int fd = open(path, O_WRONLY | O_TRUNC | O_NOFOLLOW | O_CLOEXEC);
    int code = fd < 0 || write(fd, line, (size_t)length) < 0 ? errno : 0;

    if (fd >= 0)
        close(fd);
    errno = code;
    return code ? -1 : 0;
}

/* dirty_bytes takes no 0. Only a change of dirty_ratio clears it, and that may be 0 as well. */
int os_setting_put_back(const char *path, const char *value)
{
    if (!os_setting_write(path, value))
        return 0;
    for (size_t i = 0; i < COUNT_OF(twins) && errno == EINVAL; i++)
        if (!strcmp(path, twins[i].amount) && !strcmp(value, "0"))
            return os_setting_write(twins[i].ratio, "1");
    return -1;
}

bool os_setting_lacks(const char *path, const char *value, struct text *choices)
{
    struct arena arena = {0};
    bool is_governor = text_ends_with(path, "/scaling_governor");
    const char *all =
        procfs_read(&arena, is_governor ? arena_printf(&arena, "%s/scaling_available_governors",
                                                       dirname(arena_strdup(&arena, path)))
                                        : path);

    /* A queue that can have no scheduler says "none", without brackets. */
    if (all && (is_governor || text_ends_with(path, "/queue/scheduler") || strchr(all, '[')))
        for (; *all; all++)
            if (!strchr("[]", *all))
                text_append(choices, all, 1);
    arena_free(&arena);
    return choices->length && !words_contain(choices->data, value);
}

static char *cgroup_root(struct arena *arena)
{
    FILE *table = setmntent("/proc/self/mounts", "re");
    char line[16384], *root = NULL;
    struct mntent entry;

    while (table && !root && getmntent_r(table, &entry, line, sizeof line))
        if (!strcmp(entry.mnt_type, "cgroup2"))
            root = arena_strdup(arena, entry.mnt_dir);
    if (table)
        endmntent(table);
    return root;
}

/* A cgroup with processes in it can have no children with limits, so it is a sibling. */
char *os_cgroup_parent(const char *controller, struct arena *arena, struct error *err)
{
    const char *all = procfs_read(arena, "/proc/self/cgroup"), *root = cgroup_root(arena);
    const char *own = all ? strstr(all, "0::/") : NULL;
    char *parent;

    if (!root || !own) {
        error_set(err, ERROR_UNSUPPORTED,
                  "no cgroup2 filesystem is mounted; mount one at /sys/fs/cgroup");
        return NULL;
    }
    own = arena_strndup(arena, own + 3, strcspn(own + 3, "\n"));
    parent = arena_printf(arena, "%s%.*s", root, (int)(strrchr(own, '/') - own), own);
    if (words_contain(procfs_read(arena, arena_printf(arena, "%s/cgroup.controllers", parent)),
                      controller))
        return parent;
    error_set(err, ERROR_UNSUPPORTED,
              "%s has no %s controller; check the name, or enable it in the cgroup above", parent,
              controller);
    return NULL;
}

char *os_cgroup_disk(dev_t device, struct arena *arena)
{
    const char *disk = procfs_disk_directory(arena, device);

    return disk ? procfs_read(arena, arena_printf(arena, "%s/dev", disk)) : NULL;
}
