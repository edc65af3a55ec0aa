/*
 * An endless sequence of places to read or write: file, offset and length. It takes constant
 * memory, and two streams made from the same arguments give the same sequence, which is how
 * verification finds what was written.
 */
#pragma once

#include "agent/engines/engine.h"

#define ANY_FILE UINT32_MAX

struct stream_setup {
    const Iolab__Job *job;
    enum direction direction;
    const struct engine_file *files; /* each is at least one block long */
    size_t file_count;
    uint64_t seed;
};

struct stream *stream_new(const struct stream_setup *setup, struct arena *arena);

/* Sets the request's file, offset and length. With ANY_FILE, file_service_type chooses. */
void stream_next(struct stream *stream, uint32_t file, struct request *request);

/* Back to the start of every file; a shuffled order is the same again, unless randrepeat=0. */
void stream_rewind(struct stream *stream);

/* Whether a pass over the files visits each of their blocks exactly once. */
bool stream_covers_all(const struct stream *stream);
