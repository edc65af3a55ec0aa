/* What the dispatch does with a result that an agent has sent. */
#pragma once

#include "controller/run/dispatch.h"

/*
 * The members' handler, whose context is the dispatch. It may be the result of the trial in hand,
 * or one that the agent has kept while it was out of touch.
 */
void results_take(void *context, struct member *member, const Iolab__Result *result,
                  struct arena *arena);
