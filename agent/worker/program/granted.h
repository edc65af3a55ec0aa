/* The programs that the agent's owner has granted. A job can only choose among them. */
#pragma once

#include "agent/worker/facts.h"

/*
 * The one that a job's `program` stands for: by its name, by that with "./" before it, or by its
 * path. NULL if there is none, or if it cannot be executed.
 */
Worker__Program *granted_find(const Worker__Machine *machine, const char *name, struct error *err);

/* Marks those that these cases use, and no others. */
void granted_mark_used(const Worker__Machine *machine, const Iolab__Open *open);

/* Adds a fact for each that is marked, which is its hash. A file is read only if it has changed. */
void granted_add_facts(struct facts *facts, const Worker__Machine *machine, struct arena *arena);
