/* Files that are opened when a request needs them, and closed when they have had their pass. */
#pragma once

#include "agent/engines/engine.h"
#include "agent/worker/files/layout.h"

struct loop;

struct turnover *turnover_new(struct loop *loop, const Iolab__Job *job,
                              const struct thread_layout *layout, struct arena *arena);

/* Call it for each request before it is issued. Returns whether its file is open. */
bool turnover_count(struct turnover *turnover, const struct request *request);

/* Unless it is open. To stay within openfiles, it may wait for requests and close another. */
int turnover_open(struct turnover *turnover, uint32_t file, struct error *err);

/* A request has completed. Its file may be closed now. */
int turnover_settle(struct turnover *turnover, const struct request *request, struct error *err);

/* Nothing may be in flight. */
int turnover_close_all(struct turnover *turnover, struct error *err);

bool turnover_has_opened(const struct turnover *turnover, uint32_t file);
