/*
 * The target policy: where a plan's names lead, and what may be done there. Paths are judged as
 * text, and then opened a component at a time without following links, so no race leads outside.
 */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "agent/worker/worker.pb-c.h"
#include "proto/alloc.h"

/* A directory within a target, held open. */
struct folder {
    struct folder *next;
    const Worker__Target *target;
    char *path;
    dev_t device;
    int fd;
    int scratch_fd;     /* of this agent's directory inside it; -1 until scratch.c opens it */
    uint64_t alignment; /* for direct I/O on new files; 0 until it is needed */
    bool in_ledger;
};

struct places {
    struct arena *arena;         /* for what one case needs */
    struct arena *lasting_arena; /* for the folders */
    const Worker__Site *site;
    struct folder *folders;
};

/* A disk has no folder and no name. */
struct place {
    const Worker__Target *target;
    struct folder *folder;
    char *name;
};

/* Where one of a job's files goes. `clone` counts its threads, and `number` a thread's files. */
int places_find(struct places *places, const Iolab__Job *job, unsigned clone, unsigned number,
                struct place *place, struct error *err);

/* A read-only target that holds an absolute path, or NULL. */
const Worker__Target *places_read_only(const Worker__Site *site, const char *path);

/* Opens an absolute directory that has no link in its path. Returns -1 with errno. */
int places_open_directory(const char *path);
