/*
 * Protobuf messages: building them, and reading ones that cannot be trusted. Every message lives
 * in an arena, and is freed with it.
 */
#pragma once

#include <stdbool.h>

#include "common/alloc.h"
#include "proto/iolab.pb-c.h"

#define WIRE_SET(message, field, value) ((message)->has_##field = 1, (message)->field = (value))

/* Adds a new message to a repeated field, and yields it. */
#define WIRE_ADD(arena, message, field, descriptor) \
    (*ARENA_PUSH(arena, (message)->field, (message)->n_##field) = wire_new(arena, descriptor))

void *wire_new(struct arena *arena, const ProtobufCMessageDescriptor *descriptor);

struct packed {
    uint8_t *data; /* the caller frees it */
    size_t size;
};

struct packed wire_pack(const ProtobufCMessage *message);

/* NULL if the bytes are no such message, or would take more memory than a real one could. */
void *wire_unpack(struct arena *arena, const ProtobufCMessageDescriptor *descriptor,
                  const void *data, size_t size);

void *wire_clone(struct arena *arena, const ProtobufCMessage *message);

/* Fails as unsupported if, at any depth, it holds a field or a value from a later version. */
int wire_check_known(const ProtobufCMessage *message, struct error *err);

/* Makes every string in it, at any depth, safe to print and to store. */
void wire_scrub(ProtobufCMessage *message);

bool wire_same_trial(const Iolab__TrialId *a, const Iolab__TrialId *b);

/* The status of a trial that met this error. */
Iolab__Status wire_status_of(const struct error *err);

/* The result of such a trial. */
Iolab__Result *wire_failure(const struct error *err, struct arena *arena);

struct enum_word {
    char text[32];
};

/* An enum's value as a plan writes it: OPEN_SYNC_NONE is "none". "" if there is none. */
struct enum_word wire_enum_word(const ProtobufCEnumDescriptor *descriptor, int value);
