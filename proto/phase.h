/* The phases of a job, in their order. Each is timed apart, and is also the metric phase.NAME. */
#pragma once

#define EACH_PHASE(X)             \
    X(PHASE_CREATE, "create")     \
    X(PHASE_OPEN, "open")         \
    X(PHASE_ALLOCATE, "allocate") \
    X(PHASE_MAP, "map")           \
    X(PHASE_RAMP, "ramp")         \
    X(PHASE_RUN, "run")           \
    X(PHASE_SYNC, "sync")         \
    X(PHASE_UNMAP, "unmap")       \
    X(PHASE_VERIFY, "verify")

#define PHASE_CONSTANT(constant, name) constant,
#define PHASE_NAME(constant, name) [constant] = (name),

enum phase {
    EACH_PHASE(PHASE_CONSTANT) PHASES
};

static inline const char *phase_name(enum phase phase)
{
    static const char *const names[] = {EACH_PHASE(PHASE_NAME)};

    return names[phase];
}
