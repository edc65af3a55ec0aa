/*
 * Sampling the kernel stacks of another process's threads. No address gets past this interface: a
 * frame is the number of a function. Only one thread of a process may use it.
 */
#pragma once

#include "agent/os/glimpse.h"
#include "common/error.h"
#include "common/text.h"

#define MOST_FRAMES 127

/* Fails as unsupported, saying what to grant, if this process may not have stacks with names. */
int os_check_stacks(struct error *err);

/* Learns the kernel's functions, unless it knows them and no module has come or gone since. */
int os_load_functions(struct error *err);
void os_forget_functions(void);

/*
 * Appends a stack's names from the root, each followed by ';'. The frames of the scheduler itself,
 * and of an interrupt that sampled or preempted the thread, are left out.
 */
void os_name_stack(const uint32_t *frames, size_t depth, Iolab__ThreadState state,
                   struct text *out);

struct os_sampler_setup {
    pid_t thread;
    bool inherits;  /* it also follows the threads and processes that this one goes on to start */
    size_t buffers; /* of all the trial's samplers, which share the memory that may be locked */
};

/* How many buffers a sampler takes. Changing its pace disturbs the thread once for each. */
size_t os_sampler_buffers(bool inherits);

/* It starts off. The functions must be loaded, for as long as it is open. */
struct os_sampler *os_sampler_open(struct os_sampler_setup setup, struct error *err);

/* Returns how many records it is known to have lost, and has not told of. */
uint64_t os_sampler_close(struct os_sampler *sampler);

/* While it is on, it records every switch of thread. The pace is that of its samples on a CPU. */
enum sampling {
    SAMPLING_OFF,
    SAMPLING_STEADY, /* about 500 a second */
    SAMPLING_DENSE,  /* about 5,000 */
};

void os_sampler_set(struct os_sampler *sampler, enum sampling pace);

struct os_record {
    enum {
        RECORD_STACK, /* running, it stands for `amount` of time; otherwise it has left its CPU */
        RECORD_RESUMED,
        RECORD_LOST, /* `amount` records were */
    } kind;
    pid_t thread;
    uint64_t time, amount;
    Iolab__ThreadState state;
    uint32_t frames[MOST_FRAMES]; /* from the leaf; none in user code */
    size_t depth;
};

/* Visits, in order of time, the records that have come since the last call. */
void os_sampler_read(struct os_sampler *sampler,
                     void (*visit)(void *context, const struct os_record *record), void *context);
