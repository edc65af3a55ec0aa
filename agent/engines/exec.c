/* It takes no requests: agent/worker/program runs its jobs, in place of the measured loop. */
#include "agent/engines/engine.h"

const struct engine exec_engine = {.kind = IOLAB__ENGINE__ENGINE_EXEC};
