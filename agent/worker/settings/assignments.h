/* What a case asks of this machine's settings, once that is granted and its places are found. */
#pragma once

#include "agent/worker/files/layout.h"
#include "proto/settings.h"

struct assignment {
    enum setting_kind kind;
    const Iolab__Entry *setting; /* as the job has it */
    const char *path;            /* of a file, a knob's program, or a device */
    const char *value;           /* NULL for a file that only changes along with the setting */
    const char *group;           /* see journal.h; NULL for a file of the worker's own cgroup */
    bool comes_later;            /* the file exists only once another has been set */

    Worker__Target *target; /* of mkfs, */
    const char *options;    /* and those to mount it with */
};

struct assignments {
    struct assignment *list;
    size_t count;
};

/*
 * The first checks every grant, and adds the knobs and filesystems: those come before a layout. It
 * has each job with mkfs call its targets by their own names. The second adds all the rest.
 */
int assignments_begin(struct assignments *assignments, const struct policy *policy,
                      const Iolab__Case *workload, bool destroy_data, struct error *err);
int assignments_complete(struct assignments *assignments, const struct policy *policy,
                         const struct layout *layout, struct error *err);

/* The one that gives a path a value, or NULL. */
const struct assignment *assignments_find(struct assignments assignments, const char *path);

/* Of one for mkfs: describes what its device holds now. */
char *assignment_disk_contents(const struct assignment *assignment, struct arena *arena);

/* Puts "NAME=VALUE: " before the message, and returns -1. */
int assignment_failed(const struct assignment *assignment, struct error *err);
