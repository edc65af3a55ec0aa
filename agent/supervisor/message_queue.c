#include "agent/supervisor/message_queue.h"

#include <stdlib.h>

int message_queue_open(struct message_queue *queue, struct error *err)
{
    *queue = (struct message_queue){.lock = PTHREAD_MUTEX_INITIALIZER};
    return wake_open(&queue->wake, err);
}

void message_queue_close(struct message_queue *queue)
{
    for (struct queued_message *queued; (queued = message_queue_pop(queue));)
        queued_message_free(queued);
    wake_close(&queue->wake);
}

void message_queue_push(struct message_queue *queue, int kind, const ProtobufCMessage *message)
{
    struct queued_message *queued = xcalloc(1, sizeof *queued);

    queued->kind = kind;
    if (message)
        queued->contents = wire_pack(message);
    pthread_mutex_lock(&queue->lock);
    *(queue->first ? &queue->last->next : &queue->first) = queued;
    queue->last = queued;
    wake_signal(&queue->wake);
    pthread_mutex_unlock(&queue->lock);
}

struct queued_message *message_queue_pop(struct message_queue *queue)
{
    struct queued_message *queued;

    pthread_mutex_lock(&queue->lock);
    queued = queue->first;
    if (queued)
        queue->first = queued->next;
    if (!queue->first)
        wake_drain(&queue->wake);
    pthread_mutex_unlock(&queue->lock);
    return queued;
}

void *queued_message_unpack(const struct queued_message *queued,
                            const ProtobufCMessageDescriptor *descriptor, struct arena *arena)
{
    return wire_unpack(arena, descriptor, queued->contents.data, queued->contents.size);
}

void queued_message_free(struct queued_message *queued)
{
    free(queued->contents.data);
    free(queued);
}
