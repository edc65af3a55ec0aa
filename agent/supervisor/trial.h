/* Supervises one trial, from starting its worker to having its result, whatever goes wrong. */
#pragma once

#include "agent/supervisor/child.h"
#include "agent/supervisor/message_queue.h"

/* The kinds of message in `signals`. Each holds a Start, whose id says which trial is meant. */
enum {
    SIGNAL_START,
    SIGNAL_CANCEL,
    SIGNAL_CANCEL_UNLESS_STARTED,
};

struct trial_setup {
    Iolab__Prepare *prepare;
    struct message_queue *signals;
    struct message_queue *replies; /* gets the trial's Progress */
};

/* A worker that has not exited yet. */
struct straggler {
    pid_t pid;  /* 0 if there is none */
    bool stuck; /* it was killed, and may yet do I/O */
    /* A bit for each target that it uses, by index modulo 64; 0 if they are not known. */
    uint64_t targets;
};

/* It always returns a result, and always sets *straggler. */
Iolab__Result *trial_run(Worker__Machine *machine, const struct trial_setup *setup,
                         struct straggler *straggler, struct arena *arena);
