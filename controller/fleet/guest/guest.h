/*
 * A machine under QEMU, with a static agent and fresh disks at each boot. It needs no root, and its
 * only way in or out is one port on loopback. It ends with the controller, and leaves no file.
 */
#pragma once

#include "controller/fleet/inventory.h"
#include "controller/fleet/process.h"
#include "controller/model/boot.h"

#define GUEST_MAIN_DISK "disk" /* the target that has the filesystem */
#define MAX_GUEST_DISKS 8

struct guest_disk {
    const char *name;
    uint64_t size;
    uint64_t rate, iops; /* the most in a second; 0 for no limit */
};

/* A program of the host's that the guest's agent is to be given. */
struct guest_grant {
    const char *flag; /* of the agent: allow-program or knob */
    const char *name, *path;
};

/* What is the same at every boot. It must last as long as the guest. */
struct guest_setup {
    const char *name;
    const char *arch;  /* NULL for that of the first kernel */
    const char *accel; /* kvm or tcg; NULL for KVM if this user may have it for that arch */
    uint64_t memory, cpus;
    struct guest_disk disks[MAX_GUEST_DISKS]; /* all but the first are bare */
    size_t disk_count;
    struct words carried; /* files for its /bin */
    struct {
        struct guest_grant *list;
        size_t count;
    } grants;
    struct words modules;  /* to load, besides those that it needs */
    const char *directory; /* on whose filesystem its disks are */
    const char *here;      /* what relative paths are from */
    const char *kernels;   /* the same, for those of kernels */
    enum {
        GUEST_NO_SHELL,
        GUEST_QUIET_SHELL,
        GUEST_PROMPTING_SHELL,
    } shell;
    struct key controller;
};

/* Fills in `machine`, whose address and key hold for every boot. It boots nothing yet. */
struct guest *guest_open(const struct guest_setup *setup, struct machine *machine,
                         struct error *err);

/* Stop its QEMU first. It takes NULL. */
void guest_close(struct guest *guest);

/* Reads the kernel, and finds all that can be known to be wrong without booting. */
int guest_check(struct guest *guest, struct boot_level level, struct error *err);

/* Checks too. What `qemu` says is the guest's console, and stopping it ends the guest. */
int guest_boot(struct guest *guest, struct boot_level level, struct process *qemu,
               struct error *err);

/*
 * Copies a kernel into a new directory, which is then a kernel too. Of its modules it takes those
 * that a guest may need, and `modules`.
 */
int guest_save_kernel(const char *path, struct words modules, const char *directory,
                      struct error *err);

/* By what its console has said. */
bool guest_has_announced_agent(const struct process *qemu);
bool guest_has_left_shell(const struct process *qemu);

/* These hold once a level has been checked. */
bool guest_is_emulated(const struct guest *guest);
const char *guest_arch_name(const struct guest *guest);

/* A socket to the root shell of the latest boot, if it has one. The guest closes it. */
int guest_shell(const struct guest *guest);
