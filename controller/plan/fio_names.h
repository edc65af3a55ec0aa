/* What becomes of the names that fio knows and the option table does not. */
#pragma once

#include <stdbool.h>

#include "proto/error.h"

/*
 * Returns 0 if the setting can be passed over: it only steers fio's output or its processes, or it
 * asks for what iolab does anyway. Otherwise it is refused. `value` is NULL for a bare name.
 */
int fio_name_judge(const char *name, const char *value, struct error *err);

/* Whether, on a command line, the next word is its value. */
bool fio_name_takes_value(const char *name);

/* Whether it is a switch, which 0 or 1 may follow. */
bool fio_name_is_switch(const char *name);
