/* Prints what a gate has decided, and how requirements have fared. */
#pragma once

#include "controller/model/comparison.h"
#include "controller/output/text/table.h"

/* "passed: no regression past 5%" */
const char *gate_spell_outcome(struct gate gate, double margin, struct arena *arena);

/* To standard error: the outcome; or, for a command that is no gate, only that data is missing. */
void gate_say(struct gate gate, double margin);
void gate_say_missing(struct gate gate);

/* For people: a table for each requirement, under a line that sums it up. */
void gate_print_checks(const struct format *format, const struct checks *checks);

const char *outcome_name(enum outcome outcome);
