/* Whether what an agent sent hangs together. The store relies on this. */
#pragma once

#include "proto/error.h"
#include "proto/iolab.pb-c.h"

int inspect_result(const Iolab__Result *result, size_t job_count, struct error *err);
