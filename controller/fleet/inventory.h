/* The machines of the lab, which the controller keeps in agents.json. */
#pragma once

#include "common/text.h"
#include "proto/keys.h"

struct machine {
    const char *name;
    const char *address; /* HOST:PORT: its own; or, if it dials in, where to listen for it */
    struct key key;
    const char **tags;
    size_t tag_count;
    const char *ssh;     /* [USER@]HOST, if it was deployed; otherwise NULL */
    const char *boot;    /* its owner's program that reboots it, or NULL */
    struct guest *guest; /* if it is a guest that this process boots */
    int keeper;          /* the process that a registered guest ends with; otherwise 0 */

    struct words ssh_options; /* arguments of ssh, before the host */
    bool is_tunnelled;        /* its address is reached through ssh */
    bool dials_in;
    bool is_local;         /* this process started it, so their clocks are one */
    struct caller *caller; /* if it dials in, while it is listened for */
};

struct machines {
    struct machine *list;
    size_t count;
};

int inventory_check_name(const char *name, struct error *err);

/* With no file it is empty. */
int inventory_load(struct machines *machines, struct arena *arena, struct error *err);

/* NULL if none has that name. */
const struct machine *inventory_find(const struct machines *machines, const char *name);

/* A machine of that name is replaced, and *replaced says so. */
int inventory_add(const struct machine *machine, bool *replaced, struct error *err);
int inventory_remove(const char *name, struct error *err);

/* `words` is a list of names and tags parted by commas, or "all". */
int inventory_select(const struct machines *all, const char *words, struct machines *chosen,
                     struct arena *arena, struct error *err);
