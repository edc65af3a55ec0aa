/*
 * With --connect, the agent dials its controller, and dials again whenever that fails or the
 * connection ends. The pause between tries doubles, up to LONGEST_REDIAL_PAUSE.
 */
#pragma once

#include "agent/config.h"
#include "common/prng.h"

struct dialer {
    const struct config *config;
    void *socket, *monitor; /* the caller closes them */
    struct key own_key;

    enum {
        DIALER_PAUSING,
        DIALER_CONNECTING,
        DIALER_SHAKING_HANDS,
        DIALER_CALLING, /* it says who it is, until the controller asks it something */
        DIALER_ANSWERED,
        DIALER_DONE, /* the run that its token was for is over */
    } state;
    char route[16]; /* of this connection */
    struct endpoint endpoint;
    size_t endpoint_count, endpoint_turn, key_turn, failures;
    unsigned dials;
    uint64_t due, pause, last_contact;
    bool has_connected;
    struct prng jitter;
    struct error trouble; /* the latest, which is logged once */
};

/* Returns -1 with errno. */
int dialer_open(struct dialer *dialer, const struct config *config, const struct keypair *keys,
                void *context, void *socket);

/*
 * Call it when the monitor is readable, and at `due`. It fails only with a token, if the controller
 * was never reached or has been out of reach for a whole lease.
 */
int dialer_attend(struct dialer *dialer, struct error *err);

/* The key that the controller has proved, if a message from that route is its own; or NULL. */
const struct key *dialer_hear(struct dialer *dialer, const void *route, size_t route_size);

/* Ends the connection, to dial again soon. */
void dialer_hang_up(struct dialer *dialer);
