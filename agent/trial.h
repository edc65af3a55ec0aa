/* Sees one trial through, from starting its worker to having its result, whatever goes wrong. */
#pragma once

#include "agent/child.h"
#include "agent/mailbox.h"

/* Letters that reach a trial in hand. Each holds a Start, whose id says which trial is meant. */
enum {
    SIGNAL_START,
    SIGNAL_CANCEL,
    SIGNAL_CANCEL_UNLESS_STARTED,
};

struct trial_setup {
    Worker__Site *site;
    Iolab__Prepare *prepare;
    struct mailbox *signals;
    struct mailbox *replies; /* gets the trial's Progress */
};

/* A worker that has not exited yet. */
struct straggler {
    pid_t pid;  /* 0 if there is none */
    bool stuck; /* it was killed, and may yet do I/O */
    uint64_t
        targets; /* a bit for each that it uses, by its place modulo 64; 0 if that is unknown */
};

Iolab__Result *trial_run(const struct trial_setup *setup, struct straggler *straggler,
                         struct arena *arena);
