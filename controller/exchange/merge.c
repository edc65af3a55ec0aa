#include "controller/exchange/merge.h"

#include <sodium.h>
#include <string.h>
#include <uuid/uuid.h>
#include <xxhash.h>

#include "common/json.h"
#include "common/map.h"
#include "controller/exchange/variants.h"

const char *source_digest(const char *contents, struct arena *arena)
{
    XXH128_canonical_t hash;
    size_t size = 2 * sizeof hash.digest + 1;

    XXH128_canonicalFromHash(&hash, XXH3_128bits(contents, strlen(contents)));
    return sodium_bin2hex(arena_calloc(arena, size, 1), size, hash.digest, sizeof hash.digest);
}

const char *options_as_key(struct properties options, struct arena *arena)
{
    json_t *object = json_object();
    const char *key;

    FOR_EACH (option, options)
        json_object_set_new(object, option->name, json_text(option->value));
    key = json_spell(object, arena);
    json_decref(object);
    return key;
}

const char *digests_as_uuid(struct words digests, struct arena *arena)
{
    char *text = arena_calloc(arena, UUID_STR_LEN, 1);
    XXH128_hash_t hash = {0, 0};
    XXH128_canonical_t uuid;

    FOR_EACH (digest, digests)
        hash = XXH3_128bits_withSeed(*digest, strlen(*digest), hash.low64);
    XXH128_canonicalFromHash(&uuid, hash);
    uuid.digest[6] = 0x80 | (uuid.digest[6] & 0x0f); /* version 8, a custom UUID */
    uuid.digest[8] = 0x80 | (uuid.digest[8] & 0x0f); /* the standard variant */
    uuid_unparse_lower(uuid.digest, text);
    return text;
}

/* The place of a case in the run, to which it is added if it is new. */
static size_t place_case(struct run *run, struct run_case which, struct map *places,
                         struct arena *arena)
{
    struct text key = {0};
    size_t *place;

    for (size_t i = 0; i < which.job_count; i++)
        text_printf(&key, "%s %s\n", which.jobs[i].name,
                    options_as_key(which.jobs[i].options, arena));
    place = MAP_ITEM(places, size_t, TUPLE(text_string(&key)), arena);
    text_free(&key);
    if (places->count > run->case_count) {
        *place = run->case_count;
        which.chain = (uint32_t)*place;
        *ARENA_PUSH(arena, run->cases, run->case_count) = which;
    }
    return *place;
}

struct import sources_merge(struct imported_sources sources, enum tool tool, struct arena *arena)
{
    struct import import = {.run = {.tool = tool, .version = sources.list->version}};
    struct run *run = &import.run;
    struct map places = {0}, warnings = {0};

    run->plan = sources.list->trials.list->run_case.jobs->name;
    FOR_EACH (source, sources) {
        unsigned rounds_before = run->rounds;

        *ARENA_PUSH(arena, import.digests.list, import.digests.count) = source->digest;
        FOR_EACH (warning, source->warnings)
            if (map_add(&warnings, TUPLE(*warning), arena))
                *ARENA_PUSH(arena, run->warnings.list, run->warnings.count) = *warning;
        FOR_EACH (own, source->trials) {
            struct imported_trial trial = *own;

            trial.case_index = place_case(run, trial.run_case, &places, arena);
            trial.machine = trial.machine ? trial.machine : tool_names[tool];
            trial.round += rounds_before;
            run->rounds = MAX(run->rounds, trial.round);
            *ARENA_PUSH(arena, import.trials.list, import.trials.count) = trial;
        }
    }
    run->uuid = digests_as_uuid(import.digests, arena);
    variants_infer(run, arena);
    return import;
}
