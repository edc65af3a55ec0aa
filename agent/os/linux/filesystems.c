/* Making and mounting a filesystem, and telling whether a device is free for that. */
#include "agent/os/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "agent/os/linux/procfs.h"
#include "agent/os/os.h"

#define SYSCALL_FSOPEN_CLOEXEC 1

/* ext4 would otherwise write its inode tables and its journal during the first trials. */
static const struct {
    const char *type, *command[6];
} makers[] = {
    {"ext4", {"mkfs.ext4", "-q", "-F", "-E", "lazy_itable_init=0,lazy_journal_init=0"}},
    {"xfs", {"mkfs.xfs", "-q", "-f"}},
    {"btrfs", {"mkfs.btrfs", "-q", "-f"}},
};

/* The options that mount(8) makes flags of. All others are the filesystem's own. */
static const struct {
    const char *option;
    unsigned long flag;
} flags[] = {
    {"defaults", 0},
    {"rw", 0},
    {"async", 0},
    {"nosuid", 0},
    {"nodev", 0},
    {"noexec", MS_NOEXEC},
    {"sync", MS_SYNCHRONOUS},
    {"dirsync", MS_DIRSYNC},
    {"lazytime", MS_LAZYTIME},
    {"noatime", MS_NOATIME},
    {"nodiratime", MS_NODIRATIME},
    {"relatime", MS_RELATIME},
    {"strictatime", MS_STRICTATIME},
};

/* fsopen loads the module, as mounting would. Before Linux 5.2, only mounting tells. */
const char *const *os_mkfs_command(const char *type, struct error *err)
{
    size_t i = 0;
    int fd;

    while (i < COUNT_OF(makers) && strcmp(makers[i].type, type) != 0)
        i++;
    if (i == COUNT_OF(makers)) {
        error_set(err, ERROR_UNSUPPORTED, "the agent makes only ext4, xfs and btrfs; choose one");
        return NULL;
    }
    fd = (int)syscall(SYS_fsopen, type, SYSCALL_FSOPEN_CLOEXEC);
    if (fd >= 0)
        close(fd);
    if (fd >= 0 || errno == ENOSYS)
        return makers[i].command;
    if (errno == ENODEV)
        error_set(err, ERROR_UNSUPPORTED, "this kernel has no %s; build it in, or load it", type);
    else
        error_set(err, ERROR_REFUSED, "the agent may not mount filesystems: %s; run it as root",
                  strerror(errno));
    return NULL;
}

int os_check_mount_options(const char *options, struct error *err)
{
    static const char *const elsewhere[] = {"/",      ",",     "\"",     "journal_dev",
                                            "logdev", "rtdev", "device", "journal_path"};

    for (size_t i = 0; i < COUNT_OF(elsewhere); i++)
        if (strstr(options, elsewhere[i]))
            return refuse(err, "an option may name no other device or path; drop that one");
    if (strstr(options, "panic"))
        return refuse(err, "an option may not have the machine panic; drop that one");
    return 0;
}

static bool is_partition(dev_t device, struct arena *arena)
{
    return !access(
        arena_printf(arena, "/sys/dev/block/%u:%u/partition", major(device), minor(device)), F_OK);
}

bool os_disks_overlap(dev_t a, dev_t b)
{
    struct arena arena = {0};
    const char *disk = a == b ? NULL : procfs_disk_directory(&arena, a);
    bool overlap = a == b || (disk && text_equal(disk, procfs_disk_directory(&arena, b)) &&
                              !(is_partition(a, &arena) && is_partition(b, &arena)));

    arena_free(&arena);
    return overlap;
}

/* Only names in /dev are looked at, since any other could be on a filesystem that hangs. */
static bool leads_to(const char *path, dev_t device)
{
    struct stat about;

    return path && text_starts_with(path, "/dev/") && !stat(path, &about) && os_is_disk(&about) &&
           os_disks_overlap(about.st_rdev, device);
}

/* Neither a loop device nor most programs, qemu among them, claim the device that they use. */
static const char *find_user(dev_t device, struct arena *arena)
{
    const char *user = NULL;
    glob_t found = {0};

    (void)glob("/sys/block/loop*/loop/backing_file", 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc && !user; i++) {
        const char *name = found.gl_pathv[i] + strlen("/sys/block/");

        if (leads_to(procfs_read(arena, found.gl_pathv[i]), device))
            user = arena_printf(arena, "/dev/%.*s is set up on it", (int)strcspn(name, "/"), name);
    }
    globfree(&found);
    found = (glob_t){0};
    (void)glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc && !user; i++) {
        const char *pid = found.gl_pathv[i] + strlen("/proc/");
        char path[PATH_MAX] = "";

        if (readlink(found.gl_pathv[i], path, sizeof path - 1) > 0 && leads_to(path, device))
            user = arena_printf(arena, "process %.*s has it open", (int)strcspn(pid, "/"), pid);
    }
    globfree(&found);
    return user;
}

/* O_EXCL fails if it, or a partition of it, is mounted, swapped on, or part of another device. */
int os_check_disk_idle(const char *path, struct error *err)
{
    int fd = open(path, O_RDONLY | O_EXCL | O_NOFOLLOW | O_CLOEXEC), status = 0;
    const char *user = "it is mounted, or held by the kernel or a program";
    struct arena arena = {0};
    struct stat about;

    if (fd < 0 && errno != EBUSY)
        return refuse(err, "cannot open %s: %s; run the agent as root", path, strerror(errno));
    if (fd >= 0) {
        status = fstat(fd, &about) ? fail_code(err, errno, "cannot inspect %s", path) : 0;
        close(fd);
        user = status ? NULL : find_user(about.st_rdev, &arena);
    }
    if (user)
        status = busy(err, "%s is in use: %s; free it, or name another device", path, user);
    arena_free(&arena);
    return status;
}

/* ext4 lists its defaults too, but not in the table of mounts. */
static char *options_in_force(const char *point, struct arena *arena)
{
    struct os_mount mount = os_find_mount(point, arena);
    const char *name = strrchr(mount.source, '/');
    const char *full =
        name ? procfs_read(arena, arena_printf(arena, "/proc/fs/%s%s/options", mount.type, name))
             : NULL;
    char *all = arena_printf(arena, " %s %s ", mount.options, full ? full : "");

    for (char *at = all; (at = strpbrk(at, ",\n"));)
        *at = ' ';
    return all;
}

/* The kernel may add a default to an option, as in compress=zstd:3 and discard=async. */
static bool is_listed(const char *all, const char *option, struct arena *arena)
{
    const char *word = arena_printf(arena, " %s", option);

    for (const char *at = all; (at = strstr(at, word)); at++)
        if (strchr(" :=", at[strlen(word)]))
            return true;
    return false;
}

static int confirm_options(const char *point, const char *options, struct arena *arena,
                           struct error *err)
{
    const char *all = options_in_force(point, arena);
    char *rest = arena_strdup(arena, options);

    for (const char *option; (option = strsep(&rest, "+"));)
        if (!words_contain("defaults async strictatime", option) && !is_listed(all, option, arena))
            return refuse(err,
                          "once mounted, it does not list %s, so that is ignored, or a default, or "
                          "has another name; write mount=defaults, or spell it as in %s",
                          option, os_find_mount(point, arena).options);
    return 0;
}

int os_mount(const char *device, const char *point, const char *type, const char *options,
             struct error *err)
{
    unsigned long bits = MS_NOSUID | MS_NODEV;
    struct arena arena = {0};
    struct text own = {0};
    char *rest = arena_strdup(&arena, options);
    int status;

    for (const char *option; (option = strsep(&rest, "+"));) {
        size_t i = 0;

        while (i < COUNT_OF(flags) && strcmp(flags[i].option, option) != 0)
            i++;
        if (i < COUNT_OF(flags))
            bits |= flags[i].flag;
        else
            text_join(&own, ",", option);
    }
    if (!mount(device, point, type, bits, own.data))
        status = confirm_options(point, options, &arena, err);
    else if (errno == ENODEV)
        status = unsupported(err, "this kernel has no %s; build it in, or load it", type);
    else if (errno == EINVAL)
        status = unsupported(err, "this kernel cannot mount %s with %s; its log says why", type,
                             options);
    else
        status = fail_code(err, errno, "cannot mount %s", device);
    text_free(&own);
    arena_free(&arena);
    return status;
}

int os_unmount(const char *point)
{
    return umount2(point, UMOUNT_NOFOLLOW) && errno != EINVAL && errno != ENOENT ? -1 : 0;
}
