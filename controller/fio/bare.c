#include "controller/fio/bare.h"

#include <string.h>

#include "controller/fio/report.h"
#include "controller/plan/options.h"

#define FIRST_MINOR_WITH_BARE 39

/* A case, as one kind of fio described it. */
struct sighting {
    json_t *trial;  /* or a stored case: it has case_key and jobs */
    json_t *report; /* NULL if it is stored */
    bool omits_bare;
    const struct sighting *twin;
};

struct sightings {
    struct sighting *list;
    size_t count;
};

static bool omits_bare(const json_t *row)
{
    const char *version = row_text(row, "version");

    return text_starts_with(version, "fio-3.") &&
           strtol(version + strlen("fio-3."), NULL, 10) < FIRST_MINOR_WITH_BARE;
}

static json_t *job_of(const struct sighting *sighting, size_t index)
{
    return json_array_get(json_object_get(sighting->trial, "jobs"), index);
}

static const char *key_of(const struct sighting *sighting)
{
    return row_text(sighting->trial, "case_key");
}

static bool is_work(const char *name)
{
    const struct option *option = option_find(name);

    return !option || !(option->traits & NOT_WORK);
}

static bool may_be_bare(const char *name, const json_t *options_given)
{
    const struct option *option = option_find(name);

    return !strcmp(row_text(options_given, name), "1") &&
           (!option || option->type == &boolean_type);
}

/* Whether `other` has all the work of `own`; but for options that may be bare, if that is allowed.
 */
static bool options_covered(json_t *own, const json_t *other, bool but_for_bare)
{
    for (void *at = json_object_iter(own); at; at = json_object_iter_next(own, at)) {
        const char *name = json_object_iter_key(at);
        const json_t *theirs = json_object_get(other, name);

        if (!json_equal(json_object_iter_value(at), theirs) && is_work(name) &&
            !(but_for_bare && !theirs && may_be_bare(name, own)))
            return false;
    }
    return true;
}

static bool can_be_one(const struct sighting *a, const struct sighting *b)
{
    size_t i = 0;

    for (; job_of(a, i) && job_of(b, i); i++) {
        json_t *first = json_object_get(job_of(a, i), "options");
        json_t *second = json_object_get(job_of(b, i), "options");

        if (!options_covered(first, second, b->omits_bare && !a->omits_bare) ||
            !options_covered(second, first, a->omits_bare && !b->omits_bare))
            return false;
    }
    return !job_of(a, i) && !job_of(b, i);
}

/* Whether its own kind of fio has shown another case with that key, or with a claim to it. */
static bool is_contested(const struct sightings *all, const struct sighting *own,
                         const struct sighting *twin)
{
    for (const struct sighting *other = all->list; other < all->list + all->count; other++)
        if (other->omits_bare == own->omits_bare && can_be_one(other, twin) &&
            !can_be_one(other, own))
            return true;
    return false;
}

/* A stored case keeps its key, so it outranks the others. */
static const struct sighting *find_twin(const struct sightings *all, const struct sighting *own,
                                        bool stored)
{
    const struct sighting *twin = NULL;

    for (const struct sighting *other = all->list; other < all->list + all->count; other++) {
        if ((other->report == NULL) != stored || (!stored && other->omits_bare) ||
            !can_be_one(own, other))
            continue;
        if (twin && strcmp(key_of(twin), key_of(other)) != 0)
            return NULL;
        twin = other;
    }
    return twin && twin->omits_bare != own->omits_bare && is_contested(all, own, twin) ? NULL
                                                                                       : twin;
}

static void take_bare_options(const struct sighting *own, const struct sighting *twin)
{
    for (size_t i = 0; job_of(own, i); i++) {
        json_t *theirs = json_object_get(job_of(twin, i), "options");

        for (void *at = json_object_iter(theirs); at; at = json_object_iter_next(theirs, at)) {
            const char *name = json_object_iter_key(at);

            if (!may_be_bare(name, theirs))
                continue;
            json_object_set_new(json_object_get(job_of(own, i), "options"), name, json_string("1"));
            json_object_set(json_object_get(job_of(own, i), "params"), name,
                            json_object_get(json_object_get(job_of(twin, i), "params"), name));
        }
    }
}

static void join(struct sighting *own)
{
    const struct sighting *twin = own->twin;

    if (!twin || !strcmp(key_of(own), key_of(twin)))
        return;
    json_object_set(own->trial, "case_key", json_object_get(twin->trial, "case_key"));
    if (own->omits_bare && twin->report) {
        take_bare_options(own, twin);
        own->omits_bare = false;
    }
    fio_report_warn(own->report,
                    "job %s is taken to be one case under an older fio and a newer, although only "
                    "the newer lists options such as time_based: before 3.39, fio leaves out those "
                    "with no value. Write them as time_based=1 to be sure",
                    row_text(job_of(own, 0), "name"));
}

/* All are matched before any is joined, since joining changes what they look like. */
static void join_all(struct sightings *all, bool to_stored)
{
    for (struct sighting *own = all->list; own < all->list + all->count; own++)
        own->twin =
            own->report && (to_stored || own->omits_bare) ? find_twin(all, own, to_stored) : NULL;
    for (size_t i = 0; i < all->count; i++)
        join(&all->list[i]);
}

static void add_sighting(struct sightings *all, struct sighting sighting, size_t *old_count,
                         struct arena *arena)
{
    *ARENA_PUSH(arena, all->list, all->count) = sighting;
    *old_count += sighting.omits_bare;
}

void fio_bare_match(const json_t *reports, const json_t *stored)
{
    struct sightings all = {0};
    struct arena arena = {0};
    size_t old = 0;

    for (size_t i = 0; i < json_array_size(stored); i++) {
        json_t *row = json_array_get(stored, i);

        add_sighting(&all, (struct sighting){row, NULL, omits_bare(row), NULL}, &old, &arena);
    }
    for (size_t i = 0; i < json_array_size(reports); i++) {
        json_t *report = json_array_get(reports, i), *trials = json_object_get(report, "trials");

        for (size_t t = 0; t < json_array_size(trials); t++)
            add_sighting(
                &all,
                (struct sighting){json_array_get(trials, t), report, omits_bare(report), NULL},
                &old, &arena);
    }
    if (old && old < all.count) {
        join_all(&all, false);
        join_all(&all, true);
    }
    arena_free(&arena);
}
