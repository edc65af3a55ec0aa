/* What a run does about machines that cannot give all the kernel stacks that its plan asks for. */
#pragma once

#include "controller/run/dispatch.h"

#define STACKS_UNKNOWN "stacks=auto takes none here: its agent is too old; upgrade it"

/*
 * An agent from before stacks refuses the option, as it should for stacks=1. For such an agent this
 * takes stacks=auto out of the case, and returns whether there was any.
 */
bool stacks_drop_unknown(const Iolab__Welcome *welcome, Iolab__Case *message);

/* What a result gives cause to warn of, unless the machine has been warned of that; or NULL. */
const char *stacks_new_warning(struct participant *own, const Iolab__Result *result);
