/* The agent's main loop: it admits controllers, answers their requests and sends them results. */
#pragma once

#include "agent/config.h"
#include "agent/server/tasks.h"
#include "agent/server/transport.h"

struct server {
    const struct config *config;
    struct transport transport;
    struct task_thread task_thread;
    struct arena arena;
};

/* Listens or starts to dial, and starts the task thread. The config must outlive the server. */
int server_open(struct server *server, const struct config *config, const struct keypair *keys,
                struct error *err);

/*
 * Returns once `interrupt` is signalled; with --exit-with-stdin, once the input ends; and with a
 * token, once its run is over.
 */
int server_run(struct server *server, const struct wake *interrupt, struct error *err);

/* Waits for the task thread to finish and to clean up. */
void server_close(struct server *server);
