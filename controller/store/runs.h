/* Reading what is stored about runs, apart from their results. */
#pragma once

#include "controller/model/summary.h"
#include "controller/store/store.h"

/* Its text, command and placement are left out, unless it is read `in_full`. */
int runs_read(struct store *store, int64_t id, bool in_full, struct run *run, struct arena *arena,
              struct error *err);

/* In full, and with its cases and warnings: all that it takes to repeat it. */
int runs_recall(struct store *store, int64_t id, struct run *run, struct arena *arena,
                struct error *err);

/* Each run in full, with its counts. `with_machines` adds the kinds of machine. */
int runs_describe(struct store *store, struct ids runs, bool with_machines,
                  struct provenance *provenance, struct arena *arena, struct error *err);

/* Adds those that were stored with the runs. */
int runs_warnings(struct store *store, struct ids runs, struct warnings *warnings,
                  struct arena *arena, struct error *err);

/* Those that have been planned, by round. */
int runs_slots(struct store *store, int64_t id, struct slots *slots, struct arena *arena,
               struct error *err);

struct past_visitor {
    /* A fact that says where a machine's target was. */
    void (*target)(void *context, const char *machine, const char *boot_id, const char *target,
                   struct property fact);
    void (*trial)(void *context, const char *machine, struct slot slot, enum trial_status status);
    void *context;
};

/*
 * What a run that is resumed must know: its targets as it first had them, and all its trials. With
 * run 0, each machine's targets as they were in its last run. The strings do not outlast a visit.
 */
int runs_visit_past(struct store *store, int64_t id, struct past_visitor visitor,
                    struct error *err);
