/* Reading clocks, and waiting by them. Times are nanoseconds. */
#pragma once

#include <stdint.h>
#include <sys/time.h>
#include <time.h>

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)

uint64_t clock_ns(clockid_t clock);
uint64_t monotonic_ns(void);
struct timespec timespec_of(uint64_t ns);
uint64_t timeval_ns(struct timeval time);
void sleep_until(uint64_t monotonic);

/* The timeout for poll() that ends no sooner than `deadline`; UINT64_MAX is never. */
int milliseconds_until(uint64_t deadline);
