/*
 * What differs between systems in changing their settings. A function that takes no struct error
 * fails with -1, or NULL, and errno.
 */
#pragma once

#include <sys/types.h>

#include "common/text.h"
#include "proto/iolab.pb-c.h"

/* Where agents of one host, whoever runs them, tell each other which settings they hold. */
extern const char os_lock_directory[];

/* ---- sysctl.*, mm.*, queue.* and cpufreq.governor */

struct os_value {
    const char *path;
    const char *value; /* NULL for one that the kernel may change when the others are set */
    bool comes_later;  /* it exists only once another has been set */
};

struct os_values {
    struct os_value *list;
    size_t count;
};

/* Adds the files that a setting consists of. `disk` is for queue.*. */
int os_setting_files(const Iolab__Entry *setting, dev_t disk, struct os_values *files,
                     struct arena *arena, struct error *err);

/* Fails unless this process could read the file, change it, and change it back. */
int os_setting_check(const char *path, struct error *err);

/* In the form in which it would be written. */
char *os_setting_read(const char *path, struct arena *arena);
int os_setting_write(const char *path, const char *value);

/* For a value that was read there. Some of those cannot simply be written. */
int os_setting_put_back(const char *path, const char *value);

/* Whether it is a choice that this machine does not have; if so, `choices` gets those it has. */
bool os_setting_lacks(const char *path, const char *value, struct text *choices);

/* ---- cgroup.* */

/* The cgroup in which a worker's is made, if that has the controller. */
char *os_cgroup_parent(const char *controller, struct arena *arena, struct error *err);

/* "8:0", as cgroups name the whole disk that a device is on; NULL if it is on none. */
char *os_cgroup_disk(dev_t device, struct arena *arena);

/* ---- mkfs and mount. Options are joined by '+'. */

/* The command that makes one, without the device. It ends with NULL; and is NULL on failure. */
const char *const *os_mkfs_command(const char *type, struct error *err);

/* Refuses options that would reach past the device. */
int os_check_mount_options(const char *options, struct error *err);

/* Refuses a device that anything has mounted, claimed or open. */
int os_check_disk_idle(const char *path, struct error *err);

/* Whether they are one device, or one is a part of the other. */
bool os_disks_overlap(dev_t a, dev_t b);

/* It also fails, with the filesystem mounted, if the kernel has passed over an option. */
int os_mount(const char *device, const char *point, const char *type, const char *options,
             struct error *err);

/* It succeeds where nothing is mounted. */
int os_unmount(const char *point);
