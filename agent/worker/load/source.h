/* Decides what a thread does next: the operation, the offset, the data, and when it is due. */
#pragma once

#include "agent/worker/load/buffers.h"
#include "agent/worker/load/data.h"
#include "agent/worker/load/offsets.h"
#include "agent/worker/load/rate.h"
#include "agent/worker/load/verify.h"

#define UNLIMITED (INT64_MAX / 2) /* leaves room to add and subtract */

/* How much may still be issued. The deadline is on the loop's clock. */
struct budget {
    int64_t bytes, ops;
    uint64_t deadline;
};

enum next {
    NEXT_REQUEST,
    NEXT_WAIT,  /* nothing is due before source.wake */
    NEXT_THINK, /* finish what is in flight, then pause for thinktime */
    NEXT_ALONE, /* the request is filled in, but its file is shut or no engine takes it */
    NEXT_END,
};

struct source {
    struct budget left;
    uint64_t wake;
    struct rate_limiter rate;

    const Iolab__Job *job;
    struct offsets *offsets[DIRECTIONS];
    struct offsets *replay; /* repeats the offsets of the writes, for verifying */
    struct verifier *verifier;
    char **buffers;
    uint32_t first_buffer[DIRECTIONS];
    struct prng prng, data_prng;
    struct mix mix;
    bool is_plain; /* it only reads or only writes, and its requests differ only in where */
    bool limited, replaying, sync_due, thinking;
    uint64_t writes, unverified_writes, since_think;
    uint64_t thought_until; /* no request is due before the end of the latest thinktime */
    bool *unsynced;         /* for each file, whether it has been written since its last sync */
    uint32_t file_count, last_synced;

    struct data data;
    bool shapes_data;
    bool is_intricate;         /* it needs some of the rest, which intricate.c sees to */
    struct turnover *turnover; /* the caller sets it, if files are opened as it goes */
    struct request coming;     /* the read or write that a trim or a mapping is for */
    unsigned step;             /* towards that */
    struct request mapped;     /* has a length while a block is */
    struct written_range {
        uint64_t start, end;
    } * ranges; /* of each file, since its last sync */
    size_t log_place;
    uint64_t log_due; /* of the entry before */
};

struct source_seeds {
    uint64_t of_offsets;
    struct data_seed of_data;
};

/* `verifier` is NULL unless the job verifies. */
void source_init(struct source *source, const struct engine_setup *setup, struct verifier *verifier,
                 struct source_seeds seeds);

void source_rewind(struct source *source);

/* Sets `left`, to yield a read for each of the oldest writes that have had none. 0 ends that. */
void source_replay(struct source *source, uint64_t writes);

/* Whether filling in a write takes time that must not count as its latency. */
bool source_prepares_data(const struct source *source);

enum next source_next_in_full(struct source *source, uint64_t now, uint32_t file,
                              struct request *request);

/* Fills in the request if it returns NEXT_REQUEST. `file` is as for offsets_next. */
static inline enum next source_next(struct source *source, uint64_t now, uint32_t file,
                                    struct request *request)
{
    if (source->left.bytes <= 0 || source->left.ops <= 0 || now >= source->left.deadline)
        return NEXT_END;
    if (!source->is_plain)
        return source_next_in_full(source, now, file, request);
    /* Its request starts out with its direction and its buffer. */
    offsets_next(source->offsets[request->direction], file, request);
    source->left.bytes -= request->length;
    source->left.ops--;
    return NEXT_REQUEST;
}

/* Initialises a request, once, before it is first given to source_next. */
void source_adopt(const struct source *source, struct request *request, uint32_t number);

/* The steps of source_next_in_full. The first leaves a read or a write with no buffer or data. */
enum next source_choose(struct source *source, uint64_t now, uint32_t file,
                        struct request *request);
void source_issue(struct source *source, struct request *request);

/* The rest are for a caller that chooses the offsets itself. */

/* Gives a read or a write its buffer, and a write its data. */
void source_fill(struct source *source, struct request *request);

/* Makes it a read into a buffer that cannot still hold the block from when it was written. */
void source_blank(const struct source *source, struct request *request);

/* Whether the request is due, perhaps in the other direction. If not, it will be at `wake`. */
bool source_obey_rate(struct source *source, uint64_t now, struct request *request);
