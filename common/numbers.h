/* Sizes, counts and times as plans write them. Nothing overflows or is rounded in silence. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"

/* Low enough that a sum of a few sizes or times cannot overflow, nor leave SQLite's integers. */
#define MAX_SIZE (1ull << 60)
#define MAX_TIME (1ull << 58) /* nine years */

struct number_reader {
    bool arithmetic; /* allow operators even without parentheses, as fio does after $ncpus */
    bool like_fio;   /* KiB, MiB and so on are powers of 1000, as fio has them */
    bool is_decimal; /* k and kb are 1000, and only ki and kib 1024: fio's kb_base=1000 */
    bool saw_kib, saw_fraction; /* set for what fio reads in a way of its own */
};

/* Such as 4096, 0x1000, 4k, 4 KB, 1.5g or (4*1024). Every suffix is binary, unless `like_fio`. */
int read_size(struct number_reader *reader, const char *text, uint64_t *size, struct error *err);

/* Such as 30, 500ms or 2 min. A bare number is in `unit` nanoseconds. */
int read_time(struct number_reader *reader, const char *text, uint64_t unit, uint64_t *ns,
              struct error *err);

/* A plain decimal, such as 0.8. */
int read_decimal(const char *text, double *value, struct error *err);

/* 1, 0, true, false, yes, no, on or off. Returns -1 for anything else. */
int read_boolean(const char *text);

uint64_t greatest_common_divisor(uint64_t a, uint64_t b);

/* Rounded down, with no overflow on the way. */
uint64_t percent_of(uint64_t whole, uint64_t percent);
