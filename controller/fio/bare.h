/*
 * Before 3.39, fio's JSON leaves out the options that were written bare, such as time_based. One
 * job under an older fio and a newer must still be one case.
 */
#pragma once

#include "controller/row.h"

/*
 * Gives a trial of the reports the case of its twin under the other kind of fio, if it has just
 * one, and adds a warning to its report. `stored` has the version, case_key and jobs of earlier
 * imports.
 */
void fio_bare_match(const json_t *reports, const json_t *stored);
