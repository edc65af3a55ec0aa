/* Of the settings, FreeBSD has only knobs so far. */
#include "agent/os/settings.h"

#include <errno.h>

#define ONLY_KNOBS "iolab changes it only on Linux; give the agent a --knob that does"

const char os_lock_directory[] = "/tmp";

static int no_such_call(void)
{
    errno = ENOSYS;
    return -1;
}

int os_setting_files(const Iolab__Entry *setting, dev_t disk, struct os_values *files,
                     struct arena *arena, struct error *err)
{
    (void)setting, (void)disk, (void)files, (void)arena;
    return unsupported(err, ONLY_KNOBS);
}

int os_setting_check(const char *path, struct error *err)
{
    (void)path;
    return unsupported(err, ONLY_KNOBS);
}

char *os_setting_read(const char *path, struct arena *arena)
{
    (void)path, (void)arena;
    errno = ENOSYS;
    return NULL;
}

int os_setting_write(const char *path, const char *value)
{
    (void)path, (void)value;
    return no_such_call();
}

int os_setting_put_back(const char *path, const char *value)
{
    return os_setting_write(path, value);
}

bool os_setting_lacks(const char *path, const char *value, struct text *choices)
{
    (void)path, (void)value, (void)choices;
    return false;
}

char *os_cgroup_parent(const char *controller, struct arena *arena, struct error *err)
{
    (void)controller, (void)arena;
    error_set(err, ERROR_UNSUPPORTED, "only Linux has cgroups; run it there");
    return NULL;
}

char *os_cgroup_disk(dev_t device, struct arena *arena)
{
    (void)device, (void)arena;
    return NULL;
}

const char *const *os_mkfs_command(const char *type, struct error *err)
{
    (void)type;
    error_set(err, ERROR_UNSUPPORTED, "iolab makes filesystems only on Linux; use a --dir");
    return NULL;
}

int os_check_mount_options(const char *options, struct error *err)
{
    (void)options;
    return unsupported(err, ONLY_KNOBS);
}

int os_check_disk_idle(const char *path, struct error *err)
{
    (void)path;
    return unsupported(err, ONLY_KNOBS);
}

bool os_disks_overlap(dev_t a, dev_t b)
{
    return a == b;
}

int os_mount(const char *device, const char *point, const char *type, const char *options,
             struct error *err)
{
    (void)device, (void)point, (void)type, (void)options;
    return unsupported(err, ONLY_KNOBS);
}

int os_unmount(const char *point)
{
    (void)point;
    return no_such_call();
}
