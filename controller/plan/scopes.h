/* The kinds of job on which some options have an effect, and others none. */
#pragma once

#include "controller/plan/option.h"

enum scope_id {
    FOR_WRITING,
    FOR_ENDING,
    FOR_MIXING,
    FOR_RANDOM_ACCESS,
    FOR_QUEUED,
    FOR_BATCHING,
    FOR_WITH_FILES,
    FOR_PLACED,
    FOR_EXECUTING,
    FOR_UNMAPPED,
    FOR_BY_AMOUNT,
    FOR_LIMITED,
    FOR_THINKING,
    FOR_RANDOM_DATA,
    FOR_BOUND,
    FOR_VERIFYING,
    FOR_WITH_BUFFERS,
    FOR_MAPPING,
    FOR_IO_URING,
    FOR_FLAGGED,
    FOR_POLLING,
    FOR_PRIORITISING,
    FOR_PRIORITISED,
    FOR_LIBAIO,
    FOR_POLLED,
    FOR_UNNAMED,
    FOR_WRITING_FILES,
    FOR_WITH_DATA,
    FOR_SIZE_RANGE,
    FOR_COMPRESSING,
    FOR_DEDUPING,
    FOR_WORKING_SET,
    FOR_CHECKING,
    FOR_CHECKING_WRITES,
    FOR_BACKLOG,
    FOR_LEAST_RATE,
    FOR_STEADYING,
    FOR_TARGETING,
    FOR_REPLAYING,
    SCOPES,
};

extern const struct scope scopes[SCOPES];
