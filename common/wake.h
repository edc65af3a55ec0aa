/* Waking a poll() from another thread, or from a signal. */
#pragma once

#include "common/error.h"

/* A pipe that never blocks, and is closed on exec. */
struct wake {
    int fd; /* readable once signalled, until it is drained */
    int write_fd;
};

int wake_open(struct wake *wake, struct error *err);
void wake_close(struct wake *wake);
void wake_signal(const struct wake *wake);

/* Returns how many signals there were. */
unsigned wake_drain(const struct wake *wake);

/* From now on SIGINT, SIGTERM and SIGHUP signal the returned pipe, and SIGPIPE is ignored. */
const struct wake *wake_on_interrupt(struct error *err);
