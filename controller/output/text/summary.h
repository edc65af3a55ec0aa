/* Prints runs: what each found, and where results came from. */
#pragma once

#include "controller/model/summary.h"
#include "controller/output/text/table.h"

struct showing {
    struct words where; /* the conditions, if the summary is of a selection */
    bool with_phases;   /* even if they do not matter */
    bool spaced;
};

/* For people: a run's figures, totals, phases, stalls and troubles. */
void summary_print(const struct format *format, const struct run *run,
                   const struct summary *summary, struct showing showing);

/* For people, above a list of runs. */
void summary_say_selection(const struct format *format, struct words where, size_t chosen,
                           size_t named);

/* People are told only how many there are, if that is more than `most`. */
void summary_print_stalls(const struct format *format, struct stalls stalls, size_t most,
                          bool has_imports);

/* Those of a run that is only planned. */
void summary_list_cases(const struct format *format, const struct run *run);

void summary_list_runs(const struct format *format, const struct provenance *provenance);

/* Markdown is made to be passed on, so its tables come between these two. Others get neither. */
void summary_begin_markdown(const struct format *format, const struct provenance *provenance);
void summary_end_markdown(const struct format *format, const struct provenance *provenance,
                          const char *command);
