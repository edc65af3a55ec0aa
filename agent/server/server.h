/* The agent's main loop: it admits controllers, answers their requests and sends them results. */
#pragma once

#include "agent/config.h"
#include "agent/server/listener.h"
#include "agent/server/tasks.h"

struct server {
    const struct config *config;
    struct listener listener;
    struct task_thread task_thread;
    struct arena arena;
};

/* Listens, and starts the task thread. The config must outlive the server. */
int server_open(struct server *server, const struct config *config, const struct keypair *keys,
                struct error *err);

/* Returns once `interrupt` is signalled; or with --exit-with-stdin, once the input ends. */
int server_run(struct server *server, const struct wake *interrupt, struct error *err);

/* Waits for the task thread to finish and to clean up. */
void server_close(struct server *server);
