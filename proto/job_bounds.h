/* The values that each option of a job may have, taken alone. job_rules.h has how they combine. */
#pragma once

#include <stdbool.h>

#include "proto/iolab.pb-c.h"

struct bounds {
    uint64_t least, most;
};

/* The bounds of every number in the option of this name. They are 0 and MAX_SIZE by default. */
struct bounds job_option_bounds(const char *name);

/* The enum that the option of this name chooses from; NULL if there is none. */
const ProtobufCEnumDescriptor *job_option_choices(const char *name);

/* Words parted by single dots or slashes, so that no path made of it can climb. */
bool entry_name_is_valid(const char *name);

/* The name of the first option that is malformed or out of bounds; or NULL. */
const char *job_option_out_of_bounds(const Iolab__Job *job);
