/*
 * One boot of a machine: a guest's, under QEMU, or a real machine's, by its owner's program. Either
 * is a process of the controller's, and what that says is taken for the machine's console.
 */
#pragma once

#include "controller/fleet/inventory.h"
#include "controller/fleet/process.h"
#include "controller/model/boot.h"
#include "proto/bounds.h"
#include "proto/iolab.pb-c.h"

/* One that is zeroed has not been started. */
struct boot {
    const struct machine *machine;
    struct boot_level level;
    struct process process;
    uint64_t began, patience;

    /* What an owner's program has printed after kernel= and kernel_build=, or else nothing. */
    char promised_release[MAX_NAME_BYTES], promised_build[MAX_NAME_BYTES];
};

/* Ends the last one first. A `patience` of 0 is as long as such a machine may need. */
int boot_start(struct boot *boot, const struct machine *machine, struct boot_level level,
               uint64_t patience, struct error *err);

/*
 * For a boot whose agent has not yet answered. Returns 1 if it is worth calling, 0 if not; or -1.
 * The error is ERROR_BUSY if it was not the kernel that failed, but the program that was to boot
 * it.
 */
int boot_poll(struct boot *boot, struct error *err);

/* Takes in more of the console. Returns whether the machine is known to have ended. */
bool boot_has_ended(struct boot *boot);

/* `what` happened, followed by the line of the console that says most about it. */
const char *boot_explain(const struct boot *boot, const char *what, struct arena *arena);

/* The line of a kernel's log that begins an oops, a warning or a report of a hang; or NULL. */
const char *boot_find_splat(struct words log);

/* Its last lines. */
struct words boot_console(const struct boot *boot, struct arena *arena);

/* A guest ends. A real machine stays as it is. */
void boot_stop(struct boot *boot);
