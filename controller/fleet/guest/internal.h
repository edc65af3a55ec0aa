/* What the parts of a guest share. */
#pragma once

#include "controller/fleet/guest/guest.h"
#include "controller/fleet/guest/kernel.h"

#define GUEST_USUAL_FILESYSTEM "ext4"
#define GUEST_FILESYSTEM_MODULES ":ext4 :xfs :btrfs"

struct guest {
    const struct guest_setup *setup;
    const struct guest_arch *arch;
    bool is_emulated, has_scripts;
    const char *qemu;
    struct keypair keys; /* of its agent */
    int port_holder, shell;
    unsigned port;
    struct map kernels; /* by level */
    struct map files;   /* a struct guest_file for each that comes from the host */
    struct arena arena;
};

struct guest_file {
    const char *path; /* in the guest */
    unsigned mode;
    struct text contents;
};

struct guest_filesystem {
    const char *name, *package;
    const char *flags; /* for its mkfs */
    const char *needs; /* as kernel_require takes them */
};

/* One boot, as it is prepared. */
struct guest_launch {
    struct guest *guest;
    struct boot_level level;
    struct kernel *kernel;
    const struct guest_filesystem *filesystem;
    const char *mkfs;
    struct map modules;
    struct arena arena;
};

/* root.c: reads the programs, once. The second returns a descriptor of the initramfs. */
int guest_read_files(struct guest *guest, struct error *err);
int guest_write_root(struct guest_launch *launch, struct error *err);

/* disks.c: finds the filesystem and its mkfs. The second returns a descriptor of a fresh disk. */
int guest_choose_filesystem(struct guest_launch *launch, struct error *err);
int guest_make_disk(struct guest_launch *launch, size_t index, struct error *err);

/* qemu.c */
int guest_start_qemu(struct guest_launch *launch, struct process *qemu, struct error *err);
