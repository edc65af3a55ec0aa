/* An I/O log, as a job carries it. */
#pragma once

#include <stdbool.h>

#include "common/alloc.h"
#include "proto/iolab.pb-c.h"

#define LOG_DATASYNC 64 /* a kind of entry: a sync for which fdatasync will do */

/* Fills in the log's other fields from its entries. Returns false if those are invalid. */
bool iolog_summarise(Iolab__IoLog *log, size_t file_count, struct arena *arena);

/* For one from a peer: whether it is within bounds, and true to any entries that it has. */
bool iolog_holds(const Iolab__IoLog *log);

/* How much of one of a job's files it uses. A job with one file replays all of it on that. */
uint64_t iolog_end(const Iolab__Job *job, size_t file);
