/* What two sets of results differ in, besides their numbers. */
#pragma once

#include "controller/model/comparison.h"

/* Those in which the sides have no value in common, and at least one side has only one. */
struct differences differences_between(const struct dataset *dataset, struct batches before,
                                       struct batches after, struct arena *arena);

/* The same for a pair, less its factor and what follows from that. */
struct differences differences_besides(const struct dataset *dataset, const struct pair *pair,
                                       struct arena *arena);

/* Only the facts, less those that follow from another kernel. */
struct differences differences_of_facts(const struct batch *before, const struct batch *after,
                                        struct arena *arena);

/*
 * The weightiest fact that is not the same throughout a side, with its values as `before` and
 * `after`; or none. Of several machines, only the kernel counts.
 */
struct differences differences_within(struct batches side, bool on_one_machine,
                                      struct arena *arena);
