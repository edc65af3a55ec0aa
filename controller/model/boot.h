/* What a machine is booted with. */
#pragma once

#define NO_BOOT_ARGUMENTS "none" /* the level of boot_args that adds nothing */

/* The plan options boot, boot_args, and on a guest mkfs and mount. Each may be NULL. */
struct boot_level {
    const char *kernel, *arguments;
    const char *mkfs, *mount;
};
