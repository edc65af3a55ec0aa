/* What a run says as it goes, on standard error; and what a dry run says in its place. */
#pragma once

#include "controller/model/effect.h"
#include "controller/model/forecast.h"
#include "controller/model/run.h"
#include "controller/output/text/table.h"

/* One that is zeroed has said nothing. Free its arena. */
struct notices {
    struct words said;   /* of machines, oldest first */
    struct map troubles; /* for each, the set of machines that have had it */
    bool told_of_lock;
    struct arena arena;
};

/* Each trouble is said once for a machine, and for only so many machines. */
void notices_trouble(struct notices *notices, const char *machine, const char *text);

/* How many more machines had each. */
void notices_finish(const struct notices *notices);

/* Its warnings, and the cases that it cannot run. */
void notices_checks(struct notices *notices, const char *machine, struct words warnings,
                    const struct run *run, const struct ending *checks);

/* Its `loss`, which may be NULL, will be told again if it comes again. */
void notices_rejoined(struct notices *notices, const char *machine, const char *loss);
void notices_locked_out(struct notices *notices, const char *why);

void notices_start(const struct run *run, bool is_resumed, size_t trials, struct words machines,
                   struct forecast forecast);

/* What to type next, given its effects; or with NULL, since it was cut short. */
void notices_next(const struct format *format, const struct run *run,
                  const struct effects *effects);

/* "about 12 s", or "at most 12 s". */
const char *notices_spell_forecast(struct forecast forecast, struct arena *arena);

void notices_print_costs(const struct format *format, const struct run *run,
                         const struct cost *costs, size_t count, struct forecast forecast);

/* The settings that a run would change there. */
void notices_changes(const char *machine, const Iolab__Opened *opened);
