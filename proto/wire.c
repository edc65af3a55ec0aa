#include "proto/wire.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "proto/bounds.h"

/* Two bytes on the wire can ask for a whole Job in memory, so the wire's limit is not enough. */
#define MAX_UNPACKED_BYTES (4 * (size_t)MAX_MESSAGE_BYTES)
#define ALLOCATION_OVERHEAD 32

struct budget {
    struct arena *arena;
    size_t left;
};

void *wire_new(struct arena *arena, const ProtobufCMessageDescriptor *descriptor)
{
    void *message = arena_calloc(arena, 1, descriptor->sizeof_message);

    protobuf_c_message_init(descriptor, message);
    return message;
}

struct packed wire_pack(const ProtobufCMessage *message)
{
    struct packed packed = {.size = protobuf_c_message_get_packed_size(message)};

    packed.data = xcalloc(1, packed.size);
    protobuf_c_message_pack(message, packed.data);
    return packed;
}

static void *budget_alloc(void *context, size_t size)
{
    struct budget *budget = context;

    if (size > budget->left || size + ALLOCATION_OVERHEAD > budget->left)
        return NULL;
    budget->left -= size + ALLOCATION_OVERHEAD;
    return arena_calloc(budget->arena, 1, size);
}

static void budget_free(void *context, void *memory)
{
    (void)context, (void)memory; /* the arena frees it */
}

void *wire_unpack(struct arena *arena, const ProtobufCMessageDescriptor *descriptor,
                  const void *data, size_t size)
{
    struct budget budget = {arena, MAX_UNPACKED_BYTES};
    ProtobufCAllocator allocator = {budget_alloc, budget_free, &budget};

    if (size > MAX_MESSAGE_BYTES)
        return NULL;
    return protobuf_c_message_unpack(descriptor, &allocator, size, data);
}

void *wire_clone(struct arena *arena, const ProtobufCMessage *message)
{
    struct budget budget = {arena, SIZE_MAX};
    ProtobufCAllocator allocator = {budget_alloc, budget_free, &budget};
    struct packed packed = wire_pack(message);
    void *clone =
        protobuf_c_message_unpack(message->descriptor, &allocator, packed.size, packed.data);

    free(packed.data);
    return clone;
}

/* A field as an array: of one element, unless it is repeated. */
static const void *field_values(const ProtobufCMessage *message,
                                const ProtobufCFieldDescriptor *field, size_t *count)
{
    const char *base = (const char *)message;
    const void *values = base + field->offset;

    *count = 1;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        memcpy(count, base + field->quantifier_offset, sizeof *count);
        memcpy(&values, base + field->offset, sizeof values);
    }
    return values;
}

static int check_field(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field,
                       struct error *err)
{
    size_t count;
    const void *values = field_values(message, field, &count);

    for (size_t i = 0; i < count; i++) {
        if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
            const ProtobufCMessage *inner = ((ProtobufCMessage *const *)values)[i];

            if (inner && wire_check_known(inner, err))
                return -1;
        } else if (field->type == PROTOBUF_C_TYPE_ENUM) {
            int value = ((const int *)values)[i];

            if (!protobuf_c_enum_descriptor_get_value(field->descriptor, value))
                return unsupported(err, "version %s does not know value %d of %s.%s; upgrade it",
                                   IOLAB_VERSION, value, message->descriptor->short_name,
                                   field->name);
        }
    }
    return 0;
}

int wire_check_known(const ProtobufCMessage *message, struct error *err)
{
    const ProtobufCMessageDescriptor *descriptor = message->descriptor;

    if (message->n_unknown_fields)
        return unsupported(err, "version %s does not know field %u of %s; upgrade it",
                           IOLAB_VERSION, message->unknown_fields[0].tag, descriptor->short_name);
    for (unsigned i = 0; i < descriptor->n_fields; i++)
        if (check_field(message, &descriptor->fields[i], err))
            return -1;
    return 0;
}

void wire_scrub(ProtobufCMessage *message)
{
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        size_t count;
        void *const *values = field_values(message, field, &count);

        for (size_t k = 0; k < count; k++) {
            if (field->type == PROTOBUF_C_TYPE_MESSAGE && values[k])
                wire_scrub(values[k]);
            else if (field->type == PROTOBUF_C_TYPE_STRING && values[k])
                text_scrub(values[k]);
        }
    }
}

bool wire_same_trial(const Iolab__TrialId *a, const Iolab__TrialId *b)
{
    return a && b && a->run && b->run && a->machine && b->machine && !strcmp(a->run, b->run) &&
           !strcmp(a->machine, b->machine) && a->case_index == b->case_index &&
           a->round == b->round && a->attempt == b->attempt;
}

Iolab__Status wire_status_of(const struct error *err)
{
    if (err->kind == ERROR_UNSUPPORTED)
        return IOLAB__STATUS__STATUS_UNSUPPORTED;
    if (err->kind == ERROR_REFUSED || err->kind == ERROR_BUSY)
        return IOLAB__STATUS__STATUS_REFUSED;
    return IOLAB__STATUS__STATUS_FAILED;
}

Iolab__Result *wire_failure(const struct error *err, struct arena *arena)
{
    Iolab__Result *result = wire_new(arena, &iolab__result__descriptor);

    WIRE_SET(result, status, wire_status_of(err));
    result->has_transient = result->transient = err->kind == ERROR_BUSY;
    result->error = arena_strdup(arena, err->text);
    return result;
}

/* Skips the type's name, with which a top-level enum's values start: OPEN_SYNC_ in OpenSync. */
static const char *without_type(const char *name, const char *type)
{
    const char *rest = name;

    for (; *type; type++, rest += *rest == '_')
        if (*rest++ != toupper((unsigned char)*type))
            return name;
    return rest;
}

struct enum_word wire_enum_word(const ProtobufCEnumDescriptor *descriptor, int value)
{
    const ProtobufCEnumValue *found = protobuf_c_enum_descriptor_get_value(descriptor, value);
    const char *name = found ? without_type(found->name, descriptor->short_name) : "";
    struct enum_word word = {""};

    for (size_t i = 0; name[i] && i + 1 < sizeof word.text; i++)
        word.text[i] = (char)tolower((unsigned char)name[i]);
    return word;
}
