/*
 * The time that one job's threads have spent in each stack: in all, and slice by slice, since it is
 * not known until the end which slices were stalls. Memory is bounded. When the slices are too many
 * it forgets the faster half, and when the stacks are, it counts new ones as OTHER_FRAME.
 */
#pragma once

#include "agent/monitor/stalls.h"
#include "agent/os/glimpse.h"
#include "common/alloc.h"
#include "proto/stack_frames.h"

struct stack_key {
    Iolab__ThreadState state;
    bool is_helper;
    bool is_faulting; /* it was running, and taking page faults */
    bool is_named;    /* `frames` is a string of names, each followed by ';', and not numbers */
    const void *frames;
    size_t size;
};

struct logged_stack {
    struct stack_key key;
    double time;
    double wakings; /* how often a thread that was blocked here went on */
    double stalled;
    double in_stall; /* see stack_log_select */

    double in_slice;
    uint32_t next; /* of those with one hash, 1 more than its place */
};

struct stack_log {
    struct logged_stack *list;
    size_t count;
    struct stack_slices *slices;
};

/* All the logs of a trial together take no more memory than a few would. */
void stack_log_init(struct stack_log *log, size_t jobs);
void stack_log_free(struct stack_log *log);

/* Its place in the list, to which it is added if it is new. */
uint32_t stack_log_find(struct stack_log *log, struct stack_key key);

void stack_log_add(struct stack_log *log, uint32_t stack, double time);

/* What has been added since the last slice was in this span of time. */
void stack_log_end_slice(struct stack_log *log, struct tick tick);

/* Sets each stack's `in_stall` to its time within the stall. */
void stack_log_select(struct stack_log *log, const struct stall *stall);
