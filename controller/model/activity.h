/* What the kernel is doing, in words that need no knowledge of its functions. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What a counter is about, and so which activity it can bear out. The more telling come first. */
enum topic {
    TOPIC_SYNCS,
    TOPIC_RECLAIM,
    TOPIC_FAULTS,
    TOPIC_READS,
    TOPIC_WRITES,
    TOPIC_DEVICE,
    TOPIC_MAPPINGS,
    TOPIC_BUFFERS,
    TOPIC_CPUS,
    TOPIC_BUDGET, /* it says again what a time budget does */
    TOPIC_NONE,
};

struct activity {
    const char *words;     /* "syncing" */
    const char *functions; /* patterns, for those that any of it is under */
    enum topic topic;
    bool is_idle;        /* the work is being done somewhere else */
    const char *waiters; /* more patterns, for those under which only blocked time is of it */
};

/* One that happens within another, as reclaim does within a fault, comes before that. */
extern const struct activity activities[];
extern const size_t activity_count;

/* A bit for each of the activities that a function of that name is a sign of. */
uint32_t activities_of(const char *function, bool while_blocked);

/* Whether it is only how threads enter the kernel, sleep or are woken, whatever the reason. */
bool function_is_mechanism(const char *function);
