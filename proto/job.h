/* What a Job's options mean, where both programs need to know. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "proto/iolab.pb-c.h"

/* The values of Iolab__Direction, under names short enough to index with. */
enum direction {
    DIR_READ,
    DIR_WRITE,
    DIR_SYNC,
    DIRECTIONS,
};

#define DATA_DIRECTIONS DIR_SYNC
#define DEFAULT_BLOCK_SIZE 4096

const char *direction_name(enum direction direction);

bool job_is_random(const Iolab__Job *job);
bool job_is_mixed(const Iolab__Job *job); /* by its rw, even if rwmixread is 0 or 100 */

/* Whether fadvise_hint, if it is on, announces random access. */
bool job_advises_random(const Iolab__Job *job);

/* Whether the job will ever read, write or sync. */
bool job_does(const Iolab__Job *job, enum direction direction);

/* The percentage of operations that are reads. */
unsigned job_read_percent(const Iolab__Job *job);

/* Whether its engine keeps several requests in flight. */
bool job_is_queued(const Iolab__Job *job);

bool job_is_lockstep(const Iolab__Job *job);
bool job_has_files(const Iolab__Job *job);
bool job_has_buffers(const Iolab__Job *job);
bool job_has_map_flag(const Iolab__Job *job, Iolab__MapFlags__Flag flag);
bool job_is_rate_limited(const Iolab__Job *job);
bool job_verifies(const Iolab__Job *job);
bool job_only_verifies(const Iolab__Job *job); /* what another wrote */
bool job_prefills(const Iolab__Job *job);
bool job_leaves_files_empty(const Iolab__Job *job); /* when it makes them */

/* Whether fio takes it for a job that reads, or writes: it goes by rw alone. */
bool job_fio_reads(const Iolab__Job *job);
bool job_fio_writes(const Iolab__Job *job);

/* Whether fio keeps a map of its random blocks, so as to visit each once a pass. */
bool job_has_fio_map(const Iolab__Job *job);

/* How many requests each of its threads can have in flight. */
unsigned job_depth(const Iolab__Job *job);

/* How many files each of its threads has. */
uint64_t job_file_count(const Iolab__Job *job);

uint64_t pair_value(const Iolab__Pair *pair, enum direction direction);

/* A direction's shares. */
size_t split_shares(const Iolab__Split *split, enum direction direction,
                    Iolab__Share *const **shares);

struct block_sizes {
    uint64_t least, most;
    uint64_t step; /* every size is a multiple of it */
};

struct block_sizes job_block_sizes(const Iolab__Job *job, enum direction direction);

/* The same, over the directions that the job uses. */
struct block_sizes job_all_block_sizes(const Iolab__Job *job);

/* The least block size of either direction, used or not. */
uint64_t job_least_block(const Iolab__Job *job);

/* What its random offsets are multiples of. */
uint64_t job_alignment(const Iolab__Job *job, enum direction direction);

/* The largest unit that all its writes are made of, so that any overlap is of whole units. */
uint64_t job_write_unit(const Iolab__Job *job);

uint64_t greatest_common_divisor(uint64_t a, uint64_t b);

/* Rounded down, with no overflow on the way. */
uint64_t percent_of(uint64_t whole, uint64_t percent);
