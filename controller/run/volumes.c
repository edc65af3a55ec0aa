#include "controller/run/volumes.h"

#include <string.h>

#include "common/files.h"

static bool same(const char *a, const char *b)
{
    return a && b && !strcmp(a, b);
}

static const char *fact_of(const Iolab__Opened *opened, const char *target, const char *name)
{
    for (size_t i = 0; i < opened->n_facts; i++)
        if (same(opened->facts[i]->target, target) && same(opened->facts[i]->name, name))
            return opened->facts[i]->value;
    return NULL;
}

/* It goes by the path, since a target with no name of its own is called by its mount point. */
static const char *earlier_fact(const Iolab__Opened *earlier, const char *path, const char *name)
{
    for (size_t i = 0; i < earlier->n_facts; i++)
        if (same(earlier->facts[i]->name, "path") && same(earlier->facts[i]->value, path))
            return fact_of(earlier, earlier->facts[i]->target, name);
    return NULL;
}

const char *volumes_moved(const Iolab__Opened *first, const Iolab__Opened *now, struct arena *arena)
{
    static const struct {
        const char *name;
        bool outlasts_boot;
    } marks[] = {
        {"mount_point", true}, {"filesystem", true}, {"device_model", true}, {"device", false}};

    for (size_t u = 0; u < now->n_uses; u++) {
        const char *target = now->uses[u]->target, *path = fact_of(now, target, "path");

        for (size_t m = 0; m < COUNT_OF(marks); m++) {
            const char *was = earlier_fact(first, path, marks[m].name);
            const char *is = fact_of(now, target, marks[m].name);

            if (was && is && !same(was, is) &&
                (marks[m].outlasts_boot || same(first->boot_id, now->boot_id)))
                return arena_printf(arena,
                                    "%s is not what the run began with: its %s was %s, and is now "
                                    "%s; put that back, or start a new run",
                                    path, marks[m].name, was, is);
        }
    }
    return NULL;
}

const char *volumes_unmounted(const Iolab__Opened *earlier, const Iolab__Opened *now,
                              struct arena *arena)
{
    for (size_t u = 0; u < now->n_uses; u++) {
        const char *target = now->uses[u]->target, *path = fact_of(now, target, "path");
        const char *was = earlier_fact(earlier, path, "mount_point");
        const char *is = fact_of(now, target, "mount_point");

        if (was && is && !file_beneath(was, is))
            return arena_printf(arena,
                                "%s was mounted in the last run and is not now, so %s is on the "
                                "filesystem at %s",
                                was, path, is);
    }
    return NULL;
}
