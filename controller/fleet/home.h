/* The controller's own state: its key, its inventory and its results. */
#pragma once

#include "common/text.h"
#include "proto/keys.h"

/* NAME within $IOLAB_HOME, or else within the XDG data directory. It makes nothing. */
char *home_path(const char *name, struct arena *arena, struct error *err);

/* Makes the directory and the key on first use. */
int home_keys(struct keypair *keys, struct error *err);

char *home_host_name(struct arena *arena);

/* What tells this lab's machines from another's of the same name. */
char *home_lab(const struct keypair *keys, struct arena *arena);

/* One that `make agents` has built for an architecture, by Debian's name for that. */
char *home_static_program(const char *arch, const char *name, struct arena *arena,
                          struct error *err);

/* The agent beside this program; or else its bare name, to be found on PATH. */
const char *home_agent_program(struct arena *arena);

/* Vouches for some words that go into the database. Only this lab's secret key can make it. */
char *home_seal(const struct keypair *keys, struct words words, struct arena *arena);
