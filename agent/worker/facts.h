/*
 * What is true of this machine and of its targets. The facts that can change while it is up are
 * its settings, which are read again around each trial.
 */
#pragma once

#include "agent/os/os.h"
#include "agent/worker/worker.pb-c.h"

/* Its list is one that ARENA_PUSH has filled. */
struct facts {
    Iolab__Fact **list;
    size_t count;
};

/* Where a target lives. A disk's filesystem is "none". */
struct os_mount facts_mount(const Worker__Target *target, struct arena *arena);

/* Each adds to the facts. */
void facts_of_boot(struct facts *facts, struct arena *arena);
void facts_of_settings(struct facts *facts, struct arena *arena);
void facts_of_target(struct facts *facts, const Worker__Target *target, struct arena *arena);

/* NULL if there is none of that target and name. */
const Iolab__Fact *facts_find(struct facts facts, const Iolab__Fact *like);

/*
 * Those of `now` that are new or have another value; and, with no value, those that have gone.
 * A target that `now` says nothing of is passed over.
 */
struct facts facts_changed(struct facts before, struct facts now, struct arena *arena);
