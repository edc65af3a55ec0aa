/*
 * The worker: a freshly executed copy of the agent that does one task on the targets and exits.
 * Whatever a target does to it, the agent goes on answering.
 */
#pragma once

_Noreturn void worker_main(void);
