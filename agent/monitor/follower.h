/*
 * Follows one thread, and any that it starts, and logs their measured time by stack. Each switch of
 * thread that is recorded costs some microseconds. So where they are many, it samples in short
 * windows, and each window also stands for the gap before it.
 */
#pragma once

#include "agent/monitor/stack_log.h"
#include "agent/os/sampler.h"
#include "agent/worker/board.h"

struct follower_setup {
    pid_t process;
    struct os_sampler_setup sampler;
    const struct gauge *gauge; /* which says what time is measured */
    bool is_helper;            /* as any that it starts are, unless ... */
    bool is_program;           /* ... it is someone's program, whose children do its work */
};

struct follower *follower_open(struct follower_setup setup, struct error *err);

/* Does what is due, or with `at_once` logs what has happened so far. Returns when to call again. */
uint64_t follower_poll(struct follower *follower, struct stack_log *log, bool at_once);

struct follower_tally {
    size_t threads; /* the job's own, that were followed */
    uint64_t samples, lost;
    uint64_t cpu_samples; /* those of the job's own threads on a CPU */
    double covered;       /* how much of its thread's measured time they stand for */
    double in_gaps;       /* the part of that in which it was not sampled */
};

/* Adds to the tally. */
void follower_close(struct follower *follower, struct follower_tally *tally);
