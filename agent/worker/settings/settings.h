/*
 * The machine's settings, as a trial meets them. They stay in place after it, for the next trial to
 * keep or to change, until restore.h puts them back. Call these in their order.
 */
#pragma once

#include "agent/worker/settings/assignments.h"
#include "agent/worker/settings/journal.h"

struct settings {
    bool are_involved; /* this trial has some, or an earlier one had */
    const struct policy *policy;
    struct journal journal;
    struct assignments assignments;
};

/* Before the layout: knobs and filesystems. It changes the targets of the policy's machine. */
int settings_begin(struct settings *settings, const struct policy *policy,
                   const Iolab__Prepare *trial, struct error *err);

/* Before the files are made: the kernel's values, and the worker's cgroup. */
int settings_apply(struct settings *settings, const struct layout *layout, struct error *err);

/* Before the threads start: that cgroup's limits. */
int settings_limit(struct settings *settings, struct error *err);

/* After the trial. Fails with ERROR_BUSY if any has been changed meanwhile. */
int settings_confirm(struct settings *settings, struct error *err);
