/* What `iolab profile` prints. */
#pragma once

#include "controller/model/workload.h"
#include "controller/output/text/table.h"

/* For people, each one's time budget and its costliest functions. For programs, every function. */
void profile_print(const struct format *format, const struct workloads *workloads);

/* A line for each stack, with its nanoseconds. Several workloads each get a frame at the root. */
void profile_print_folded(const struct workloads *workloads);
