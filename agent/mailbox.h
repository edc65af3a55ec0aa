/* A queue of protobuf messages from one thread to another, which poll() can wait on. */
#pragma once

#include <pthread.h>

#include "proto/wake.h"
#include "proto/wire.h"

struct mailbox {
    struct wake wake; /* readable while there may be mail */

    pthread_mutex_t lock;
    struct letter *first, *last;
};

struct letter {
    struct letter *next;
    int kind;
    struct packed contents;
};

int mailbox_open(struct mailbox *mailbox, struct error *err);
void mailbox_close(struct mailbox *mailbox);

/* `message` may be NULL. It is copied. */
void mailbox_post(struct mailbox *mailbox, int kind, const ProtobufCMessage *message);

/* The oldest letter, or NULL. It never waits. */
struct letter *mailbox_take(struct mailbox *mailbox);

void letter_free(struct letter *letter);
