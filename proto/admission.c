#include "proto/admission.h"

#include <stdio.h>
#include <string.h>

#include "proto/frames.h"

/* The frames of a ZAP request. */
enum {
    ZAP_VERSION,
    ZAP_SEQUENCE,
    ZAP_DOMAIN,
    ZAP_ADDRESS,
    ZAP_ROUTE,
    ZAP_MECHANISM,
    ZAP_KEY,
    ZAP_FRAMES,
};

static bool allows(const struct admission *admission, const struct key *key)
{
    for (size_t i = 0; i < admission->allowed_count; i++)
        if (key_equal(&admission->allowed[i], key))
            return true;
    return false;
}

/* The handler is bound first, since a CURVE server with none admits every key. */
int admission_open(struct admission *admission, void *context, void *guarded,
                   const struct keypair *own)
{
    admission->socket = zmq_socket(context, ZMQ_REP);
    if (!admission->socket || frames_set_option(admission->socket, ZMQ_LINGER, 0) ||
        zmq_bind(admission->socket, "inproc://zeromq.zap.01") ||
        frames_set_option(guarded, ZMQ_CURVE_SERVER, 1) ||
        zmq_setsockopt(guarded, ZMQ_CURVE_SECRETKEY, own->secret_key.bytes, KEY_BYTES))
        return -1;
    return zmq_setsockopt(guarded, ZMQ_ZAP_DOMAIN, "iolab", strlen("iolab"));
}

static void send_text(void *socket, const char *text, int flags)
{
    zmq_send(socket, text, strlen(text), flags); /* if it fails, the handshake times out */
}

int admission_answer(struct admission *admission)
{
    zmq_msg_t frames[ZAP_FRAMES];
    size_t count = frames_receive(admission->socket, frames, ZAP_FRAMES);
    struct key key = {0};
    bool admitted = false;

    if (count == ZAP_FRAMES && zmq_msg_size(&frames[ZAP_KEY]) == KEY_BYTES) {
        memcpy(key.bytes, zmq_msg_data(&frames[ZAP_KEY]), KEY_BYTES);
        admitted = allows(admission, &key);
    }
    if (count && !admitted) {
        admission->refused_key = key;
        snprintf(admission->refused_address, sizeof admission->refused_address, "%.*s",
                 (int)zmq_msg_size(&frames[ZAP_ADDRESS]),
                 (const char *)zmq_msg_data(&frames[ZAP_ADDRESS]));
    }
    if (count) {
        send_text(admission->socket, "1.0", ZMQ_SNDMORE);
        zmq_msg_send(&frames[ZAP_SEQUENCE], admission->socket, ZMQ_SNDMORE);
        send_text(admission->socket, admitted ? "200" : "400", ZMQ_SNDMORE);
        send_text(admission->socket, admitted ? "OK" : "key not allowed", ZMQ_SNDMORE);
        send_text(admission->socket, admitted ? key_format(&key).text : "", ZMQ_SNDMORE);
        send_text(admission->socket, "", 0);
    }
    frames_release(frames, ZAP_FRAMES);
    return count && !admitted ? -1 : admitted;
}

bool admission_identify(const zmq_msg_t *frame, struct key *key)
{
    const char *user = zmq_msg_gets(frame, "User-Id");
    struct error ignored;

    return user && !key_parse(user, key, &ignored);
}
