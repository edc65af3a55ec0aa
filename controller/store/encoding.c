/* The columns that hold JSON. A person may have edited one, so nothing in it is taken on trust. */
#include "controller/store/internal.h"

#include "common/json.h"
#include "common/units.h"

/* Takes over the value. Its keys are in order, so that equal values have equal text. */
static struct datum encode(json_t *value, struct arena *arena)
{
    const char *text = json_spell(value, arena);

    json_decref(value);
    return TEXT(text);
}

struct properties decode_properties(const char *json, struct arena *arena)
{
    json_t *object = json ? json_loads(json, 0, NULL) : NULL, *value;
    struct properties properties = {0};
    const char *name;

    json_object_foreach (object, name, value)
        *ARENA_PUSH(arena, properties.list, properties.count) =
            (struct property){arena_strdup(arena, name),
                              json_is_string(value) ? arena_strdup(arena, json_string_value(value))
                                                    : json_spell(value, arena),
                              json_is_integer(value)};
    json_decref(object);
    return properties;
}

struct datum encode_properties(struct properties properties, struct arena *arena)
{
    json_t *object = json_object();

    FOR_EACH (one, properties)
        json_object_set_new(object, one->name, json_text_or_number(one->value, one->is_number));
    return encode(object, arena);
}

struct datum encode_captures(struct captures captures, struct arena *arena)
{
    json_t *object = captures.count ? json_object() : NULL;

    FOR_EACH (one, captures)
        json_object_set_new(object, one->name, json_figure(one->value));
    return object ? encode(object, arena) : NO_DATUM;
}

struct datum encode_words(struct words words, struct arena *arena)
{
    return encode(json_words(words), arena);
}

struct datum encode_ids(struct ids runs, struct arena *arena)
{
    json_t *ids = json_array();

    FOR_EACH (id, runs)
        json_array_append_new(ids, json_integer(*id));
    return encode(ids, arena);
}

static struct words decode_words(const json_t *object, const char *key, struct arena *arena)
{
    const json_t *array = json_object_get(object, key), *value;
    struct words words = {0};
    size_t i;

    json_array_foreach (array, i, value)
        if (json_is_string(value))
            *ARENA_PUSH(arena, words.list, words.count) =
                arena_strdup(arena, json_string_value(value));
    return words;
}

static const char *decode_text(const json_t *object, const char *key, struct arena *arena)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text ? arena_strdup(arena, text) : NULL;
}

static struct blocking decode_blocking(const json_t *object, struct arena *arena)
{
    json_int_t rounds = json_integer_value(json_object_get(object, "block_rounds"));
    struct blocking blocking = {.rounds = (unsigned)MIN(MAX(rounds, 1), UINT16_MAX)};
    const json_t *value;
    size_t i;

    json_array_foreach (json_object_get(object, "strata"), i, value)
        *ARENA_PUSH(arena, blocking.strata, blocking.count) =
            (uint32_t)MIN((size_t)json_integer_value(value), i);
    for (i = 0; i < blocking.count; i++)
        blocking.strata[i] = blocking.strata[blocking.strata[i]];
    return blocking;
}

static void encode_blocking(struct blocking blocking, json_t *object)
{
    json_t *strata = json_array();

    for (size_t i = 0; i < blocking.count; i++)
        json_array_append_new(strata, json_integer(blocking.strata[i]));
    json_object_set_new(object, "strata", strata);
    json_object_set_new(object, "block_rounds", json_integer(blocking.rounds));
}

struct inquiry decode_inquiry(const char *json, struct arena *arena)
{
    json_t *object = json ? json_loads(json, 0, NULL) : NULL;
    struct inquiry inquiry = {
        .question = decode_text(object, "question", arena),
        .metrics = decode_words(object, "metrics", arena),
        .margin = decode_text(object, "margin", arena),
        .by = decode_text(object, "by", arena),
        .baseline = decode_text(object, "baseline", arena),
        .is_builtin = json_is_true(json_object_get(object, "builtin")),
        .allowed = (uint64_t)json_integer_value(json_object_get(object, "allowed_ns")),
        .is_gate = json_is_true(json_object_get(object, "gate")),
        .is_auto = json_is_true(json_object_get(object, "auto")),
        .has_looked = json_is_true(json_object_get(object, "has_looked")),
        .budget = (uint64_t)json_integer_value(json_object_get(object, "budget_ns")),
        .spent = (uint64_t)json_integer_value(json_object_get(object, "spent_ns")),
        .blocking = decode_blocking(object, arena),
        .recipe = {decode_words(object, "environment", arena),
                   decode_words(object, "arguments", arena),
                   (size_t)json_integer_value(json_object_get(object, "plan_bytes"))},
    };

    json_decref(object);
    return inquiry;
}

struct datum encode_inquiry(struct inquiry inquiry, struct arena *arena)
{
    json_t *object =
        json_pack("{so so so so so sb sb sb sb sI sI sI}", "question", json_text(inquiry.question),
                  "metrics", json_words(inquiry.metrics), "margin", json_text(inquiry.margin), "by",
                  json_text(inquiry.by), "baseline", json_text(inquiry.baseline), "builtin",
                  inquiry.is_builtin, "gate", inquiry.is_gate, "auto", inquiry.is_auto,
                  "has_looked", inquiry.has_looked, "budget_ns", (json_int_t)inquiry.budget,
                  "spent_ns", (json_int_t)inquiry.spent, "allowed_ns", (json_int_t)inquiry.allowed);

    if (inquiry.recipe.arguments.count)
        json_object_update_new(
            object, json_pack("{so so sI}", "environment", json_words(inquiry.recipe.environment),
                              "arguments", json_words(inquiry.recipe.arguments), "plan_bytes",
                              (json_int_t)inquiry.recipe.plan_bytes));
    if (inquiry.blocking.count)
        encode_blocking(inquiry.blocking, object);
    return encode(object, arena);
}

struct placement decode_placement(const char *json, struct arena *arena)
{
    json_t *object = json ? json_loads(json, 0, NULL) : NULL;
    struct words local = decode_words(object, "local", arena);
    struct placement placement = {
        .is_known = json_is_object(object),
        .on = decode_words(object, "on", arena),
        .local_count = local.count ? (unsigned)strtoul(local.list[0], NULL, 10) : 0,
        .directories = decode_words(object, "dir", arena),
        .devices = decode_words(object, "device", arena),
        .here = decode_text(object, "here", arena),
        .destroy_data = json_is_true(json_object_get(object, "destroy_data")),
        .guest = decode_words(object, "guest", arena),
        .programs = decode_words(object, "programs", arena),
        .seal = decode_text(object, "seal", arena),
        .listen = decode_text(object, "listen", arena),
        .launched = (unsigned)json_integer_value(json_object_get(object, "launched")),
        .launcher = decode_text(object, "launcher", arena),
        .launcher_seal = decode_text(object, "launcher_seal", arena),
    };

    json_decref(object);
    return placement;
}

struct datum encode_placement(struct placement placement, struct arena *arena)
{
    return encode(json_pack("{so s[s] so so so* so* so* so* ss* ss* so* so* ss*}", "on",
                            json_words(placement.on), "local", decimal(placement.local_count).text,
                            "dir", json_words(placement.directories), "device",
                            json_words(placement.devices), "here",
                            placement.here ? json_text(placement.here) : NULL, "destroy_data",
                            placement.destroy_data ? json_true() : NULL, "guest",
                            placement.guest.count ? json_words(placement.guest) : NULL, "programs",
                            placement.seal ? json_words(placement.programs) : NULL, "seal",
                            placement.seal, "listen", placement.listen, "launched",
                            placement.launched ? json_integer(placement.launched) : NULL,
                            "launcher", placement.launcher ? json_text(placement.launcher) : NULL,
                            "launcher_seal", placement.launcher_seal),
                  arena);
}
