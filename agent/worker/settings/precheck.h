/* Checks a run's settings, and lists what it would change, without changing anything. */
#pragma once

#include "agent/worker/check/notes.h"
#include "agent/worker/settings/assignments.h"

/* Set `policy` and `notes`, and zero the rest. */
struct precheck {
    const struct policy *policy;
    struct notes *notes; /* whose `opened` gets the changes */

    struct assignments assignments; /* of the current case */
    Worker__Target *devices;        /* for each of those that is for mkfs, its target as it was */
    struct {
        struct finding {
            const char *path, *now;
            struct error *error;
        } * list;
        size_t count;
    } findings; /* what was learnt of each place, since that may be slow */
};

/*
 * Around each case's layout. In between, an empty directory stands for each filesystem that is to
 * be made. Call precheck_end however the others went; `passed` says whether the case can run.
 */
int precheck_begin(struct precheck *precheck, const Iolab__Case *workload, bool destroy_data,
                   struct error *err);
int precheck_check(struct precheck *precheck, const struct layout *layout, struct error *err);
void precheck_end(struct precheck *precheck, const struct layout *passed);

/* Whether the case makes a filesystem; and whether it changes what the kernel may support. */
bool precheck_makes_filesystem(const struct precheck *precheck);
bool precheck_changes_kernel(const struct precheck *precheck);
