#include "controller/model/properties.h"

#include <string.h>

static struct property *find(struct properties properties, const char *name)
{
    FOR_EACH (one, properties)
        if (!strcmp(one->name, name))
            return one;
    return NULL;
}

const char *properties_get(struct properties properties, const char *name)
{
    const struct property *found = find(properties, name);

    return found ? found->value : NULL;
}

struct property *properties_set(struct properties *properties, const char *name, const char *value,
                                struct arena *arena)
{
    struct property *place = find(*properties, name);

    if (!place)
        place = ARENA_PUSH(arena, properties->list, properties->count);
    *place = (struct property){name, value, false};
    return place;
}

char *properties_spell(struct properties properties, struct arena *arena)
{
    struct text out = {0};

    FOR_EACH (one, properties)
        text_printf(&out, "%s%s=%s", out.length ? " " : "", one->name, one->value);
    return text_finish(&out, arena);
}
