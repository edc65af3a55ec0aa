#include "agent/engines/engine.h"

extern const struct engine psync_engine, sync_engine, pvsync_engine, posixaio_engine, mmap_engine,
    null_engine, exec_engine, filecreate_engine, filestat_engine, filedelete_engine;

const struct engine *const os_engines[] = {
    &psync_engine,    &sync_engine,       &pvsync_engine, &posixaio_engine,
    &mmap_engine,     &null_engine,       &exec_engine,   &filecreate_engine,
    &filestat_engine, &filedelete_engine, NULL,
};
