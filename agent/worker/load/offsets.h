/*
 * An endless sequence of file, offset and length for a thread's operations. It takes constant
 * memory. Two made from the same arguments give the same sequence, which is how verification finds
 * what was written.
 */
#pragma once

#include "agent/engines/engine.h"

#define ANY_FILE UINT32_MAX

struct offsets_setup {
    const Iolab__Job *job;
    enum direction direction;
    const struct engine_file *files; /* each is at least one block long */
    size_t file_count;
    uint64_t seed;
};

struct offsets *offsets_new(const struct offsets_setup *setup, struct arena *arena);

/* Sets the request's file, offset and length. With ANY_FILE, file_service_type chooses. */
void offsets_next(struct offsets *offsets, uint32_t file, struct request *request);

/* The length of every operation, if there is one file and one block size; otherwise 0. */
uint32_t offsets_fixed_length(const struct offsets *offsets);

/* If so: the next offsets, as offsets_next would give them one at a time. */
void offsets_fill(struct offsets *offsets, uint64_t *list, size_t count);

/* Back to the start of every file; a shuffled order is the same again, unless randrepeat=0. */
void offsets_rewind(struct offsets *offsets);

/* Whether a pass over the files visits each of their blocks exactly once. */
bool offsets_cover_all(const struct offsets *offsets);
