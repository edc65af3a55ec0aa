/*
 * What the order of runs does to a difference between them. Neighbouring runs drift together. That
 * cancels if two sides take turns, and passes for an effect if one follows the other.
 */
#pragma once

#include "controller/analysis/samples.h"

/* Whether both sides of one machine have several runs, and nearly all of one's came first. */
bool turns_were_not_taken(const struct pair *pair);

/*
 * Corrects a difference between the sides' runs, whose variance was worked out as if each run were
 * independent of the last. The sides have at least three runs between them.
 */
struct estimate turns_allow_for(struct estimate difference, const struct samples *sides,
                                bool on_one_machine);
