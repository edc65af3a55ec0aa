#include "controller/plan/outcome.h"

const char *trial_status_name(enum trial_status status)
{
    static const char *const names[] = {"ok",   "unsupported", "refused", "failed",
                                        "lost", "cancelled",   "pending"};

    return names[status];
}
