/* Making one run of the sources that a reader of any format has given. */
#pragma once

#include "controller/model/import.h"

/*
 * Their rounds follow one another, and trials whose jobs have the same names and options share a
 * case. The UUID comes from the digests, so two labs that import the same files have the same run.
 * There must be a source. The caller gives the run its command, lab and labels.
 */
struct import sources_merge(struct imported_sources sources, enum tool tool, struct arena *arena);

/* For readers: the digest of a source, given its contents in a canonical form. */
const char *source_digest(const char *contents, struct arena *arena);

const char *digests_as_uuid(struct words digests, struct arena *arena);

#define SOURCE_WARN(source, arena, ...)                                      \
    (*ARENA_PUSH(arena, (source)->warnings.list, (source)->warnings.count) = \
         arena_printf(arena, __VA_ARGS__))

/* Text that is equal for equal options, in whatever order: a JSON object with sorted keys. */
const char *options_as_key(struct properties options, struct arena *arena);
