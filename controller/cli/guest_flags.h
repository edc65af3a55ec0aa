/* The flags that describe a guest. */
#pragma once

#include "controller/cli/invocation.h"
#include "controller/fleet/guest/guest.h"

#define GUEST_SETTINGS "arch accel memory cpus kernel-dir"
#define GUEST_LISTS "disk carry module"

/* Fills in what they and --dir decide. Relative paths are from setup->here. */
int guest_flags_read(struct invocation *call, struct guest_setup *setup, struct error *err);

/* --boot-timeout; 0 if it is not given. */
int guest_flags_read_patience(struct invocation *call, uint64_t *patience, struct error *err);
