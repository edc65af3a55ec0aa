#include "controller/plan/options.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/suggest.h"
#include "proto/bounds.h"
#include "proto/wire.h"

static bool option_is_family(const struct option *option)
{
    return text_ends_with(option->name, ".*");
}

static const struct option *find_family(const char *name)
{
    for (const struct option *option = options; option < options + option_count; option++)
        if (option_is_family(option) && !strncasecmp(option->name, name, strlen(option->name) - 1))
            return option;
    return NULL;
}

const struct option *option_find(const char *name)
{
    char plain[64];

    if (strlen(name) >= sizeof plain)
        return find_family(name);
    snprintf(plain, sizeof plain, "%s", name);
    for (char *dash = plain; (dash = strchr(dash, '-'));)
        *dash = '_';
    for (const struct option *option = options; option < options + option_count; option++)
        if (!strcasecmp(option->name, plain) || words_contain(option->aliases, plain))
            return option;
    return find_family(name);
}

size_t option_slot(const char *name)
{
    size_t slot = 0;

    while (strcmp(options[slot].name, name) != 0)
        slot++;
    return options[slot].stands_for ? option_slot(options[slot].stands_for) : slot;
}

const char *option_spell(const struct option *found, const char *typed, struct arena *arena)
{
    int prefix = (int)strlen(found->name) - 1;

    return option_is_family(found)
               ? arena_printf(arena, "%.*s%s", prefix, found->name, typed + prefix)
               : found->name;
}

struct option_set *option_set_new(struct arena *arena)
{
    struct option_set *set = ARENA_NEW(arena, struct option_set);

    for (; set->count < option_count; set->count++)
        set->at[set->count] = &options[set->count];
    return set;
}

const struct option *option_set_take(struct option_set *set, const struct option *found,
                                     const char *typed, struct arena *arena, struct error *err)
{
    const char *name = option_spell(found, typed, arena);
    struct option *member;

    if (!option_is_family(found))
        return found;
    if (!entry_name_is_valid(name)) {
        error_set(err, ERROR_FAILED,
                  "a name in %s is words of letters, digits, '_', '-', ':' and '+', parted by "
                  "single dots or slashes, and at most %d bytes in all",
                  found->name, MAX_NAME_BYTES);
        return NULL;
    }
    if (option_set_slot(set, name) < set->count)
        return set->at[option_set_slot(set, name)];
    if (set->count == option_count + MAX_MEMBERS) {
        error_set(err, ERROR_FAILED, "a plan has at most %d options such as %s; use fewer",
                  MAX_MEMBERS, found->name);
        return NULL;
    }
    member = arena_copy(arena, found, sizeof *found);
    member->name = name;
    return set->at[set->count++] = member;
}

size_t option_set_slot(const struct option_set *set, const char *name)
{
    size_t slot = 0;

    while (slot < set->count && strcmp(set->at[slot]->name, name) != 0)
        slot++;
    return slot < set->count && set->at[slot]->stands_for ? option_slot(name) : slot;
}

bool option_is_default(const struct option *option, const struct value *value)
{
    return option->fallback && !strcmp(option->fallback, value->text);
}

static void add_entry(const ProtobufCFieldDescriptor *field, const char *name, const char *text,
                      Iolab__Job *job, struct arena *arena)
{
    Iolab__Entry ***list = (void *)((char *)job + field->offset);
    size_t *count = (void *)((char *)job + field->quantifier_offset);
    Iolab__Entry *entry = wire_new(arena, &iolab__entry__descriptor);

    entry->name = arena_strdup(arena, name);
    entry->value = arena_strdup(arena, text);
    *ARENA_PUSH(arena, *list, *count) = entry;
}

void option_encode(const struct option *option, const struct value *value, Iolab__Job *job,
                   struct arena *arena)
{
    const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field_by_name(
        &iolab__job__descriptor, option->list ? option->list : option->name);
    const protobuf_c_boolean present = true;
    int small = (int)value->number; /* an enum or a boolean */
    char *base = (char *)job;

    if (!field)
        return;
    if (option->list) {
        add_entry(field, option->name, value->message ? value->message : value->text, job, arena);
        return;
    }
    if (field->type == PROTOBUF_C_TYPE_MESSAGE || field->type == PROTOBUF_C_TYPE_STRING) {
        if (value->message)
            memcpy(base + field->offset, &value->message, sizeof value->message);
        return;
    }
    memcpy(base + field->quantifier_offset, &present, sizeof present);
    if (field->type == PROTOBUF_C_TYPE_UINT64)
        memcpy(base + field->offset, &value->number, sizeof value->number);
    else
        memcpy(base + field->offset, &small, sizeof small);
}
