/* What becomes of the names that fio knows and the option table does not. */
#pragma once

#include <stdbool.h>

#include "common/error.h"
#include "common/suggest.h"

/*
 * Returns 0 if the setting can be passed over: it only steers fio's output or its processes, or it
 * asks for what iolab does anyway. Otherwise it is refused. `value` is NULL for a bare name.
 */
int fio_name_judge(const char *name, const char *value, struct error *err);

/* Whether fio has it, and the option table does not. */
bool fio_name_is_known(const char *name);

/* Offers every name that a plan may use. */
void fio_name_offer_all(struct suggestion *suggestion);

/* Whether it is a switch, which 0 or 1 may follow. */
bool fio_name_is_switch(const char *name);
