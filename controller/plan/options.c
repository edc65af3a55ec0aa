#include "controller/plan/options.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/suggest.h"

const struct option *option_find(const char *name)
{
    char plain[64];

    if (strlen(name) >= sizeof plain)
        return NULL;
    snprintf(plain, sizeof plain, "%s", name);
    for (char *dash = plain; (dash = strchr(dash, '-'));)
        *dash = '_';
    for (const struct option *option = options; option < options + option_count; option++)
        if (!strcasecmp(option->name, plain) || words_contain(option->aliases, plain))
            return option;
    return NULL;
}

size_t option_slot(const char *name)
{
    size_t slot = 0;

    while (strcmp(options[slot].name, name) != 0)
        slot++;
    return options[slot].stands_for ? option_slot(options[slot].stands_for) : slot;
}

bool option_is_default(const struct option *option, const struct value *value)
{
    return option->fallback && !strcmp(option->fallback, value->text);
}

void option_encode(const struct option *option, const struct value *value, Iolab__Job *job)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(&iolab__job__descriptor, option->name);
    const protobuf_c_boolean present = true;
    int small = (int)value->number; /* an enum or a boolean */
    char *base = (char *)job;

    if (!field || field->type == PROTOBUF_C_TYPE_STRING)
        return;
    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        memcpy(base + field->offset, &value->message, sizeof value->message);
        return;
    }
    memcpy(base + field->quantifier_offset, &present, sizeof present);
    if (field->type == PROTOBUF_C_TYPE_UINT64)
        memcpy(base + field->offset, &value->number, sizeof value->number);
    else
        memcpy(base + field->offset, &small, sizeof small);
}
