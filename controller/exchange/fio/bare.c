#include "controller/exchange/fio/bare.h"

#include <string.h>

#include "controller/exchange/fio/options.h"
#include "controller/exchange/merge.h"
#include "controller/plan/options.h"

#define FIRST_MINOR_WITH_BARE 39

/* A case, as one version of fio described it. */
struct candidate {
    struct run_case *run_case;
    struct imported_source *source;
    bool is_stored, omits_bare;
    const struct candidate *match;
};

struct candidates {
    struct candidate *list;
    size_t count;
};

static bool may_be_bare(const char *name, const char *value)
{
    const struct option *option = option_find(name);

    return text_equal(value, "1") && (!option || option->type == &boolean_type);
}

/* Whether `other` has each option of `own` that affects the work, or else may have omitted it. */
static bool is_covered(const struct candidate *own, const struct candidate *other)
{
    bool may_omit = other->omits_bare && !own->omits_bare;

    for (size_t i = 0; i < own->run_case->job_count; i++)
        FOR_EACH (option, own->run_case->jobs[i].options) {
            const char *theirs = properties_get(other->run_case->jobs[i].options, option->name);

            if (!text_equal(option->value, theirs) && fio_option_is_work(option->name) &&
                !(may_omit && !theirs && may_be_bare(option->name, option->value)))
                return false;
        }
    return true;
}

static bool may_be_same(const struct candidate *a, const struct candidate *b)
{
    return a->run_case->job_count == b->run_case->job_count && is_covered(a, b) && is_covered(b, a);
}

/* The stored or fresh case that `own` must be. NULL if there is none, or it is ambiguous. */
static const struct candidate *find_match(struct candidates all, const struct candidate *own,
                                          bool stored)
{
    const struct candidate *match = NULL;

    FOR_EACH (other, all) {
        if (other->is_stored != stored || (!stored && other->omits_bare) ||
            !may_be_same(own, other))
            continue;
        if (match && !text_equal(match->run_case->key, other->run_case->key))
            return NULL;
        match = other;
    }
    if (!match || match->omits_bare == own->omits_bare)
        return match;
    /* It is also ambiguous if a different case, from a fio like its own, fits the same match. */
    FOR_EACH (rival, all)
        if (rival->omits_bare == own->omits_bare && may_be_same(rival, match) &&
            !may_be_same(rival, own))
            return NULL;
    return match;
}

static void copy_bare_options(struct job *to, const struct job *from, struct arena *arena)
{
    FOR_EACH (param, from->params)
        if (may_be_bare(param->name, properties_get(from->options, param->name))) {
            properties_set(&to->options, param->name, "1", arena);
            *properties_set(&to->params, param->name, NULL, arena) = *param;
        }
}

/* All matches are found before any is applied, since that changes the cases. */
static void match_all(struct candidates all, bool to_stored, struct arena *arena)
{
    FOR_EACH (own, all)
        own->match = !own->is_stored && (to_stored || own->omits_bare)
                         ? find_match(all, own, to_stored)
                         : NULL;
    FOR_EACH (own, all) {
        struct run_case *which = own->run_case;

        if (!own->match || text_equal(which->key, own->match->run_case->key))
            continue;
        which->key = own->match->run_case->key;
        for (size_t i = 0; !to_stored && i < which->job_count; i++)
            copy_bare_options(&which->jobs[i], &own->match->run_case->jobs[i], arena);
        own->omits_bare &= to_stored;
        SOURCE_WARN(own->source, arena,
                    "job %s is taken to be one case under an older fio and a newer, although only "
                    "the newer lists options such as time_based: before 3.39, fio leaves out those "
                    "with no value. Write them as time_based=1 to be sure",
                    which->jobs[0].name);
    }
}

/* Returns how many of them are from a fio that omits bare options. */
static size_t add_candidates(struct candidates *all, struct imported_sources sources,
                             bool are_stored, struct arena *arena)
{
    size_t older = 0;

    FOR_EACH (source, sources) {
        bool omits_bare =
            source->version && text_starts_with(source->version, "fio-3.") &&
            strtol(source->version + strlen("fio-3."), NULL, 10) < FIRST_MINOR_WITH_BARE;

        FOR_EACH (trial, source->trials)
            *ARENA_PUSH(arena, all->list, all->count) =
                (struct candidate){&trial->run_case, source, are_stored, omits_bare, NULL};
        older += omits_bare ? source->trials.count : 0;
    }
    return older;
}

void fio_bare_match(struct imported_sources fresh, struct imported_sources stored,
                    struct arena *arena)
{
    struct candidates all = {0};
    size_t older = add_candidates(&all, stored, true, arena);

    older += add_candidates(&all, fresh, false, arena);
    if (!older || older == all.count)
        return;
    /* A stored case cannot change its key, so those come last and have the final say. */
    match_all(all, false, arena);
    match_all(all, true, arena);
}
