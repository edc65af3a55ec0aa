/* Reading what fio prints with --output-format=json or json+. */
#pragma once

#include "controller/model/import.h"

/* Adds a source, of one round, for each run of fio in the text. They live in the arena. */
int fio_report_read(const char *text, struct imported_sources *sources, struct arena *arena,
                    struct error *err);

/* Whether a text is meant to be any of fio's outputs: JSON, terse, or the ordinary one. */
bool fio_report_is_in(const char *text);
