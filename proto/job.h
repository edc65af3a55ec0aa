/* What a Job's options mean, where both programs need to know. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/numbers.h"
#include "proto/engine.h"

#define DEFAULT_BLOCK_SIZE 4096

/* A job with like_fio transfers data only by reading and writing, so its arrays have this size. */
#define FIO_DIRECTIONS (DIR_WRITE + 1)

bool pattern_is_random(Iolab__Pattern__Kind kind);
bool job_is_random(const Iolab__Job *job);
bool job_is_mixed(const Iolab__Job *job); /* by its rw, even if rwmixread is 0 or 100 */

/* Whether fadvise_hint, if it is on, announces random access. */
bool job_advises_random(const Iolab__Job *job);

/* The one or two operations that rw asks for. If there is only one, it is both, at 100%. */
struct mix {
    enum direction first, second;
    unsigned first_percent;
};

struct mix job_mix(const Iolab__Job *job);

/* An operation's share of that mix. Syncs come on top, and have none. */
unsigned job_percent(const Iolab__Job *job, enum direction direction);

/* Whether the job will ever do this operation; and the same, if it is a main one. */
bool job_does(const Iolab__Job *job, enum direction direction);
bool job_transfers(const Iolab__Job *job, enum direction direction);

/* Whether it changes its files or devices. Every check of permission goes by this. */
bool job_modifies(const Iolab__Job *job);

const struct engine_traits *job_engine(const Iolab__Job *job);
bool job_is_queued(const Iolab__Job *job); /* it keeps several requests in flight */
bool job_maps(const Iolab__Job *job);
bool job_runs_program(const Iolab__Job *job);
bool job_uses_target(const Iolab__Job *job); /* for its files, or for its program to run in */

/* The CPUs that a thread of this number may run on. Returns how many; 0 if it may run on any. */
size_t job_thread_cpus(const Iolab__Job *job, uint32_t thread, const uint32_t **cpus);

bool job_trims_first(const Iolab__Job *job); /* each block that it writes */
bool job_names_files(const Iolab__Job *job); /* it creates, stats or deletes them, and no more */

/*
 * Whether it has too many files to keep track of each. They then lie in one directory that is new
 * for each trial, and are known only by their numbers.
 */
bool job_has_file_set(const Iolab__Job *job);

/* Whether opening and closing files is part of what is measured; and how many a thread has open. */
bool job_opens_as_it_goes(const Iolab__Job *job);
uint64_t job_open_file_count(const Iolab__Job *job);

bool job_shapes_data(const Iolab__Job *job);    /* by a pattern, or to compress or deduplicate */
bool job_has_priorities(const Iolab__Job *job); /* for single requests */
unsigned job_random_percent(const Iolab__Job *job, enum direction direction);
bool job_visits_each_block(const Iolab__Job *job);     /* as far as its generator goes */
bool job_verifies_bare_pattern(const Iolab__Job *job); /* with no header or checksum */
bool job_is_lockstep(const Iolab__Job *job);
bool job_has_files(const Iolab__Job *job);
bool job_has_buffers(const Iolab__Job *job);
bool job_has_map_flag(const Iolab__Job *job, Iolab__MapFlags__Flag flag);
bool job_is_rate_limited(const Iolab__Job *job);
bool job_verifies(const Iolab__Job *job);
bool job_only_verifies(const Iolab__Job *job); /* it checks what another job wrote */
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

/* Each takes NULL, for an option that is not set. */
uint64_t amount_bytes(const Iolab__Amount *amount);
bool amount_is_percent(const Iolab__Amount *amount);
uint64_t pair_value(const Iolab__Pair *pair, enum direction direction);

/* The entries of bssplit, or the zones, that apply to an operation. Returns how many. */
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
