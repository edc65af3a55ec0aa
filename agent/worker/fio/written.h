/* The writes of one pass, kept so that verify can read them back in fio's order. */
#pragma once

#include "agent/engines/engine.h"

struct written {
    struct piece {
        uint64_t offset;
        uint64_t serial;
        uint32_t length, file;
    } * pieces;
    size_t count, capacity;
};

/* Makes room, so that the measured loop seldom has to. It is never freed. */
void written_reserve(struct written *written, size_t count);

void written_add(struct written *written, const struct request *request);

/* Puts them in order of file and offset, without any that a later write overlapped. */
void written_keep_latest(struct written *written);
