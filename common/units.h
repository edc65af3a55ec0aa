/* Numbers written for people. The short strings are returned by value. */
#pragma once

#include <stdint.h>

#include "common/clock.h"

#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)

struct number_text {
    char text[40];
};

/* Three significant figures: "1.50 GiB", "12.3 ms", "456 k". */
struct number_text format_bytes(double bytes);
struct number_text format_duration(double ns);
struct number_text format_count(double count);

/* Exact, and with no unit. */
struct number_text decimal(int64_t number);

/* "s", unless the count is 1. */
static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* Exact, as a plan would have it: "1536m", "250ms". */
struct number_text spell_size(uint64_t bytes);
struct number_text spell_time(uint64_t ns);
