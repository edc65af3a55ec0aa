#include "agent/worker/channel.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/files.h"
#include "proto/wire.h"

int channel_send(const struct channel *channel, const ProtobufCMessage *message)
{
    struct packed packed = wire_pack(message);
    int status = file_write_all(channel->fd, &packed.size, sizeof packed.size) ||
                 file_write_all(channel->fd, packed.data, packed.size);

    free(packed.data);
    return status ? -1 : 0;
}

bool channel_fill(struct channel *channel)
{
    char chunk[65536];
    ssize_t got = read(channel->fd, chunk, sizeof chunk);

    if (got > 0)
        text_append(&channel->input, chunk, (size_t)got);
    return got > 0 || (got < 0 && errno == EINTR);
}

static size_t announced_size(const struct channel *channel)
{
    size_t size;

    memcpy(&size, channel->input.data, sizeof size);
    return size;
}

bool channel_has_message(const struct channel *channel)
{
    return channel->input.length >= sizeof(size_t) &&
           channel->input.length - sizeof(size_t) >= announced_size(channel);
}

void *channel_take(struct channel *channel, struct arena *arena,
                   const ProtobufCMessageDescriptor *descriptor)
{
    struct text *input = &channel->input;
    size_t size = announced_size(channel);
    void *message = wire_unpack(arena, descriptor, input->data + sizeof size, size);

    input->length -= sizeof size + size;
    memmove(input->data, input->data + sizeof size + size, input->length);
    return message;
}
