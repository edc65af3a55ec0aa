#include "agent/engines/engine.h"

const struct engine *engine_find(const Iolab__Job *job, struct error *err)
{
    for (const struct engine *const *engine = os_engines; *engine; engine++)
        if ((*engine)->kind == job->ioengine)
            return *engine;
    error_set(err, ERROR_UNSUPPORTED, "this operating system lacks that ioengine; try posixaio");
    return NULL;
}
