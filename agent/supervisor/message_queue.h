/* A queue of protobuf messages from one thread to another, which poll() can wait on. */
#pragma once

#include <pthread.h>

#include "common/wake.h"
#include "proto/wire.h"

struct message_queue {
    struct wake wake; /* readable while there may be a message */

    pthread_mutex_t lock;
    struct queued_message *first, *last;
};

struct queued_message {
    struct queued_message *next;
    int kind;
    struct packed contents;
};

int message_queue_open(struct message_queue *queue, struct error *err);
void message_queue_close(struct message_queue *queue);

/* `message` may be NULL. It is copied. */
void message_queue_push(struct message_queue *queue, int kind, const ProtobufCMessage *message);

/* The oldest message, or NULL. It never waits. */
struct queued_message *message_queue_pop(struct message_queue *queue);

/* NULL if it is not a message of that type. */
void *queued_message_unpack(const struct queued_message *queued,
                            const ProtobufCMessageDescriptor *descriptor, struct arena *arena);
void queued_message_free(struct queued_message *queued);
