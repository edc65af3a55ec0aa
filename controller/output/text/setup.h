/* What was run, where, and how to run it again: for a reader who has never heard of iolab. */
#pragma once

#include "controller/model/summary.h"

/* A sentence for each job, up to `most`. What is swept is left to the findings. */
struct words setup_spell_jobs(const struct dataset *dataset, size_t most, struct arena *arena);

/* A sentence for each kind of machine. */
struct words setup_spell_machines(const struct provenance *provenance, struct arena *arena);

/* Lines for a shell, at most `width` wide. NULL for a run that iolab did not make. */
const char *setup_spell_command(const struct run *run, size_t width, struct arena *arena);

/* The same for any command, whose words are not yet quoted. It ends with no newline. */
void setup_wrap_command(struct words environment, struct words command, size_t width,
                        struct text *out);

/* The flags that such a command lacks, since only its reader knows where the disks are; or NULL. */
const char *setup_spell_targets(const struct dataset *dataset, const struct run *run,
                                struct arena *arena);
