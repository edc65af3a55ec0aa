/* Messages between an agent and its worker, each behind its length, over a stream socket. */
#pragma once

#include <stdbool.h>

#include "agent/worker/worker.pb-c.h"
#include "common/text.h"

/* The descriptors that a worker starts with. */
#define WORKER_CHANNEL_FD 0
#define WORKER_BOARD_FD 3

#define WORKER_FLAG "--worker"

struct channel {
    int fd;
    struct text input;
};

/* Returns -1 with errno. */
int channel_send(const struct channel *channel, const ProtobufCMessage *message);

/* Reads once. Returns false if the other end is gone. */
bool channel_fill(struct channel *channel);

/* Whether a whole message has been read. */
bool channel_has_message(const struct channel *channel);

/* Removes that message. NULL if it is not of this type. */
void *channel_take(struct channel *channel, struct arena *arena,
                   const ProtobufCMessageDescriptor *descriptor);
