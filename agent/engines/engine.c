#include "agent/engines/engine.h"

/* The measured loop chooses its calls by the traits, so each call that they imply must exist. */
static bool matches_traits(const struct engine *engine)
{
    const struct engine_traits *traits = engine_traits_of(engine->kind);

    return traits->runs_program != (engine->open && (traits->blocks || traits->queues)) &&
           traits->blocks == (engine->transfer != NULL) &&
           traits->queues == (engine->submit && engine->reap) &&
           traits->maps == (engine->mapping != NULL);
}

const struct engine *engine_find(Iolab__Engine kind, struct error *err)
{
    const struct engine *const *engine = os_engines;

    while (*engine && (*engine)->kind != kind)
        engine++;
    if (!*engine)
        error_set(err, ERROR_UNSUPPORTED,
                  "this operating system lacks that ioengine; try posixaio");
    else if (!matches_traits(*engine))
        error_set(err, ERROR_UNSUPPORTED,
                  "this agent's ioengine=%s does not have the calls that its row in proto/engine.c "
                  "implies; that is a bug in iolab, so use another ioengine",
                  engine_name(kind).text);
    else
        return *engine;
    return NULL;
}
