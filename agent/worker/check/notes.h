/* What a user should know of a run that this machine will do: why its numbers may mislead. */
#pragma once

#include "agent/worker/files/layout.h"

/* What the check of a run has learnt of a target. */
struct target_state {
    struct os_mount mount;
    char *disk; /* the whole disk beneath it, or NULL */
    bool used;
    const struct folder *folder;
};

struct notes {
    const Worker__Machine *machine;
    struct target_state *targets; /* in the order of the machine's targets */
    bool some_job_names_a_path;
    Iolab__Opened *opened; /* which gets the notes */
    struct arena *arena;
    bool has_checked_stacks;
};

/* One that is there already is not added again. */
void notes_add(struct notes *notes, const char *format, ...) PRINTF(2);

/* For each case that passes its check. It marks the targets that the case uses. */
void notes_of_case(struct notes *notes, const struct layout *layout);

/* After the last of those. */
void notes_of_idle_targets(struct notes *notes);
