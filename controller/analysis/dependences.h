/* Whether a family's effect depends on another factor, on the architecture, or on the machine. */
#pragma once

#include "controller/analysis/questions.h"

/* One thing that it may depend on, with a probe for each of its levels that is to be tested. */
struct split {
    enum {
        SPLIT_BY_FACTOR,
        SPLIT_BY_ARCH,
        SPLIT_BY_MACHINE,
    } kind;
    const char *name;
    size_t levels; /* of machines, or architectures */
    struct probe {
        struct query query;
        struct dependence dependence;
        double part; /* of a share: the machines, or the architectures, have one between them */
        bool is_answered;
    } * *list; /* two factors' families have their probe in common */
    size_t count;
};

struct splits {
    struct split *list;
    size_t count;
};

/* `probes` has those of all the families so far. */
struct splits splits_make(const struct family *family, struct map *probes, struct arena *arena);

/* NULL if the pair has none. */
const char *split_level(const struct split *split, const struct pair *pair);
