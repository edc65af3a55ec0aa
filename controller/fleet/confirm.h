/* Whether a machine has come up with what it was asked to boot. */
#pragma once

#include "controller/fleet/boot.h"

/* One of the machine's own facts, or "unknown". */
const char *confirm_fact(const Iolab__Opened *opened, const char *name);

/*
 * `first` is what it said when this level first came up, or NULL. `all_arguments` are the run's
 * levels of boot_args, since another's must not have stayed on the command line.
 */
int confirm_boot(const struct boot *boot, const Iolab__Opened *opened, const Iolab__Opened *first,
                 struct words all_arguments, struct error *err);
