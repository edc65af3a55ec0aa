/*
 * Results that the controller has not yet acknowledged, a file each. Nothing else removes one.
 * A file holds the line "iolab-spool 1", the result's xxHash in hexadecimal, and the result.
 */
#pragma once

#include "common/alloc.h"
#include "proto/iolab.pb-c.h"

/* Fails with ERROR_BUSY when the spool is full. */
int spool_check_room(const char *directory, struct error *err);

/* When it returns, the result is on the disk. */
int spool_put(const char *directory, const Iolab__Result *result, struct error *err);

/* NULL if it is not there. */
Iolab__Result *spool_get(const char *directory, const Iolab__TrialId *id, struct arena *arena);

int spool_remove(const char *directory, const Iolab__TrialId *id, struct error *err);

/* Visits each result of a run. It is freed after the visit. */
void spool_each(const char *directory, const char *run,
                void (*visit)(void *context, Iolab__Result *result), void *context);
