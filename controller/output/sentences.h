/* Comparisons and change points, in plain words. They are given as the rows that JSON has. */
#pragma once

#include "controller/row.h"
#include "proto/alloc.h"

/* Gives each row of a comparison its `finding`. */
void sentences_add(json_t *rows, double margin);

/*
 * What a reader of the whole comparison should be told: an array that the caller owns. Unless
 * `most` is SIZE_MAX, it tells of only that many differences: the largest, each once for all its
 * machines.
 */
json_t *sentences_sum_up(const json_t *rows, double margin, size_t most);

/* One side of a row: "with bs=4k", "on arm1" or "in run 3". */
const char *sentences_level(const json_t *row, bool of_baseline, struct arena *arena);

/* "a", "a and b", or "a and 7 others". */
const char *sentences_machines(const char *first, const char *second, size_t count,
                               struct arena *arena);

const char *sentences_of_change(const json_t *change, struct arena *arena);
