/*
 * The measured loop: it takes requests from a source, has an engine carry them out, and records
 * each one. It allocates nothing, locks nothing, and makes no system call but the I/O and the
 * sleeps that the job asks for.
 */
#pragma once

#include "agent/worker/board.h"
#include "agent/worker/load/faults.h"
#include "agent/worker/load/loop_clock.h"
#include "agent/worker/load/source.h"
#include "proto/histogram.h"

/* Where completed operations are counted. */
struct op_stats {
    uint64_t ops, bytes;
    struct histogram *latency;
    struct histogram *service; /* NULL without a rate limit */
    struct cell *cell;
};

enum read_check {
    CHECK_NOTHING,
    CHECK_OWN,   /* verify_own */
    CHECK_FOUND, /* verify_found */
};

/* Totals of the sleeps that the job has asked for. */
struct pauses {
    uint64_t count;
    uint64_t asked, late; /* how long they were to be, and how much longer they were */
    uint64_t cpu;         /* that they took: an estimate, from timing a few */
    uint64_t cpu_of_one;
};

#define BURST_LENGTH 64

/* Offsets that have been chosen. Those from `next` on are still to be used. */
struct burst {
    uint64_t offsets[BURST_LENGTH];
    size_t next, count;
};

struct loop {
    /* The caller fills in these, and may change the last two between runs. */
    const struct engine *engine;
    struct loop_clock clock;
    const atomic_bool *stop;
    struct gauge *gauge;
    struct source source;
    struct op_stats *stats[DIRECTIONS];
    enum read_check check;

    const struct engine_file *files;
    struct queue *queues; /* one; or in lock-step, one for each file */
    unsigned queue_count, turn;
    struct request *requests, **batch, **done;
    struct burst burst;
    struct pauses pauses;
    struct faults faults;
    bool follows_up; /* a completion may need checking, or its file closing */
};

/* Opens the engine. */
int loop_open(struct loop *loop, const struct engine_setup *setup, struct error *err);
int loop_close(struct loop *loop, struct error *err);

/* Has the engine unmap its files' pages, if it maps any. */
int loop_drop_pages(const struct loop *loop, struct error *err);

/* Tells the engine that a file has been opened anew. */
int loop_reopened(const struct loop *loop, size_t file, struct error *err);

/* Only for an engine that maps. */
struct span loop_mapping(const struct loop *loop, size_t file);

/* Runs until the source's allowance is spent or `stop` is set. Requests may remain in flight. */
int loop_run(struct loop *loop, struct error *err);

int loop_drain(struct loop *loop, struct error *err);

/* Syncs each file, as an operation of its own. Nothing may be in flight. */
int loop_sync_files(struct loop *loop, size_t file_count, struct error *err);

/* Ends a pass: closes what was opened or mapped on the way. Nothing may be in flight. */
int loop_let_go(struct loop *loop, struct error *err);

/* At most what it was opened with. Nothing may be in flight. */
void loop_set_depth(struct loop *loop, unsigned depth);

/* Sleeps until an instant on the monotonic clock, or `stop`. The monitor counts no stall. */
void loop_sleep_until(struct loop *loop, uint64_t end);

/* The rest are its single steps, for a caller that has a loop of its own, with one queue. */

/* An idle request, of which there must be one. It is idle again once it is put back or reaped. */
struct request *loop_take(struct loop *loop);
void loop_put(struct loop *loop, struct request *request);

/* Carries out a request at once, and records it. With an engine that only queues, it is a sync. */
int loop_transfer(struct loop *loop, struct request *request, struct error *err);

/*
 * Submits the first `count` of `batch`, whose `issued` is set. Returns how many others it had to
 * reap to make room, or -1.
 */
int loop_submit(struct loop *loop, unsigned count, struct error *err);

/* Returns how many it has recorded and left in `done`, which may be too few; or -1. */
int loop_reap(struct loop *loop, unsigned least, unsigned most, struct error *err);
