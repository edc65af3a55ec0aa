/* What the turns of a bisection's steps show. docs/statistics.md gives the reasoning. */
#pragma once

#include "controller/model/bisection.h"
#include "controller/model/factor.h"

/*
 * The first `most` turns of a step's run, in which each role was one of `levels` of the factor. A
 * series that has a zero has no logarithm, and is left out.
 */
struct readings bisection_read(const struct dataset *dataset, size_t metric_count,
                               struct factor factor, const char *const levels[ROLES], size_t most,
                               struct arena *arena);

/* Bad against good, allowing for a look after each turn, and for `rivals` series in all. */
struct answer bisection_compare(const struct turns *turns, size_t rivals, double margin);

/* How far apart the ends are, in every turn that has had both. One that is zeroed is empty. */
struct gap_between_ends {
    double *list;
    size_t count;
};

void bisection_learn(struct gap_between_ends *gap, const struct turns *turns, struct arena *arena);

/*
 * Which end the tried commit is like, given a gap that has these turns. It is open until that is
 * clear, unless it `must_choose`.
 */
enum standing bisection_place(struct gap_between_ends gap, const struct turns *turns,
                              bool must_choose);

/* Of the tried commit, against the good end. */
double bisection_ratio(const struct turns *turns);

/* Whether bad against good is clearly well short of the gap; or is clearly most of it. */
bool bisection_is_only_part(struct gap_between_ends gap, const struct turns *turns);
bool bisection_is_most(struct gap_between_ends gap, const struct turns *turns);
