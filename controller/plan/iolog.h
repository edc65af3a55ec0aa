/* The value of read_iolog: one of fio's I/O logs, of version 2 or 3, which the controller reads. */
#pragma once

#include "controller/plan/values.h"

/* The files that such a value names, as `filename` would list them. */
const char *iolog_file_names(const struct value *value);
