/* The version, and the limits that both programs enforce. docs/promises.md lists them for users. */
#pragma once

#include "common/numbers.h" /* for MAX_SIZE and MAX_TIME */

#define IOLAB_VERSION "0.2.0"

/* Raised only by a change that an older peer would misread. New fields need no new number. */
#define PROTOCOL_VERSION 1

#define DEFAULT_PORT 7465
#define TOKEN_VARIABLE "IOLAB_TOKEN"
#define HEX_FLAG "--hex="
#define LONGEST_REDIAL_PAUSE 2000000000ull /* of an agent that dials in */

#define MAX_MESSAGE_BYTES (32u << 20)
#define MAX_CASES 4096
#define MAX_JOBS_PER_CASE 256
#define MAX_JOBS_IN_ALL_CASES 32768
#define MAX_THREADS_PER_CASE 4096
#define MAX_FILES_PER_CASE 16384
#define MAX_FILES_IN_SETS 1000000 /* of a case: see job_has_file_set */
#define MAX_LOG_ENTRIES 1000000
#define MAX_PATTERN_LENGTH 512
#define MAX_STEADY_SAMPLES 100000
#define MAX_IODEPTH 16384
#define MAX_BLOCK_SIZE (1u << 30) /* Linux moves less than 2 GiB in one call */
#define MAX_SHARES 64             /* entries of bssplit, or zones */
#define MAX_CPUS 1024
#define MAX_NAME_BYTES 128
#define MAX_ENTRIES 64 /* in one list of a job */
#define MAX_PATH_BYTES 4095
#define LEAST_VERIFIED_UNIT 128
#define LEAST_LEASE 2000000000ull /* a controller speaks once a second */
#define DEFAULT_LEASE 60000000000ull
#define MAX_LEASE 86400000000000ull

/* Reads the value of --lease, for either program. */
int lease_parse(const char *text, uint64_t *ns, struct error *err);
