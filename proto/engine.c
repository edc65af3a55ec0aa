#include "proto/engine.h"

#define READ_WRITE_SYNC \
    (OPERATION_BIT(DIR_READ) | OPERATION_BIT(DIR_WRITE) | OPERATION_BIT(DIR_SYNC))

static const struct engine_traits engines[] = {
    [IOLAB__ENGINE__ENGINE_PSYNC] = {READ_WRITE_SYNC, .blocks = true},
    [IOLAB__ENGINE__ENGINE_SYNC] = {READ_WRITE_SYNC, .blocks = true},
    [IOLAB__ENGINE__ENGINE_PVSYNC] = {READ_WRITE_SYNC, .blocks = true},
    [IOLAB__ENGINE__ENGINE_LIBAIO] = {READ_WRITE_SYNC, .queues = true, .batches = true},
    [IOLAB__ENGINE__ENGINE_IO_URING] = {READ_WRITE_SYNC, .queues = true, .batches = true},
    [IOLAB__ENGINE__ENGINE_POSIXAIO] = {READ_WRITE_SYNC, .queues = true},
    [IOLAB__ENGINE__ENGINE_MMAP] = {READ_WRITE_SYNC, .blocks = true, .maps = true},
    [IOLAB__ENGINE__ENGINE_NULL] = {~OPERATION_BIT(DIR_EXEC), .blocks = true, .queues = true,
                                    .moves_nothing = true},
    [IOLAB__ENGINE__ENGINE_EXEC] = {OPERATION_BIT(DIR_EXEC), .moves_nothing = true,
                                    .runs_program = true},
};

const struct engine_traits *engine_traits_of(Iolab__Engine engine)
{
    static const struct engine_traits none;

    return (size_t)engine < COUNT_OF(engines) ? &engines[engine] : &none;
}

struct enum_word engine_name(Iolab__Engine engine)
{
    return wire_enum_word(&iolab__engine__descriptor, (int)engine);
}
