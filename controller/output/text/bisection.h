/* A bisection in words: its progress on standard error, and what it found. */
#pragma once

#include "controller/model/bisection.h"
#include "controller/output/text/table.h"

void bisection_say_building(const char *commit);
void bisection_say_turn(struct step step, size_t turn);

/* `time` is 0 while it is not known. */
void bisection_say_left(size_t commits, size_t steps, uint64_t time);

/* Of the last commit that was tried. */
void bisection_say_judged(const struct bisection *so_far);

void bisection_print(const struct format *format, const struct bisection *found,
                     const char *builds);
