#include "proto/engine.h"

#define READ_WRITE_SYNC \
    (OPERATION_BIT(DIR_READ) | OPERATION_BIT(DIR_WRITE) | OPERATION_BIT(DIR_SYNC))
#define BY_CALLS (READ_WRITE_SYNC | OPERATION_BIT(DIR_TRIM))
#define BY_MAPPING (READ_WRITE_SYNC | OPERATION_BIT(DIR_MAP) | OPERATION_BIT(DIR_UNMAP))

static const struct engine_traits engines[] = {
    [IOLAB__ENGINE__ENGINE_PSYNC] = {BY_CALLS, .blocks = true},
    [IOLAB__ENGINE__ENGINE_SYNC] = {BY_CALLS, .blocks = true},
    [IOLAB__ENGINE__ENGINE_PVSYNC] = {BY_CALLS, .blocks = true},
    [IOLAB__ENGINE__ENGINE_PVSYNC2] = {BY_CALLS, .blocks = true, .takes_flags = true},
    [IOLAB__ENGINE__ENGINE_LIBAIO] = {BY_CALLS, .queues = true, .batches = true,
                                      .takes_flags = true},
    [IOLAB__ENGINE__ENGINE_IO_URING] = {BY_CALLS, .queues = true, .batches = true,
                                        .takes_flags = true},
    [IOLAB__ENGINE__ENGINE_POSIXAIO] = {BY_CALLS, .queues = true},
    [IOLAB__ENGINE__ENGINE_MMAP] = {BY_MAPPING, .blocks = true, .maps = true},
    [IOLAB__ENGINE__ENGINE_NULL] = {BY_CALLS, .blocks = true, .queues = true,
                                    .moves_nothing = true},
    [IOLAB__ENGINE__ENGINE_FILECREATE] = {OPERATION_BIT(DIR_CREATE), .blocks = true,
                                          .names_files = true},
    [IOLAB__ENGINE__ENGINE_FILESTAT] = {OPERATION_BIT(DIR_STAT), .blocks = true,
                                        .names_files = true},
    [IOLAB__ENGINE__ENGINE_FILEDELETE] = {OPERATION_BIT(DIR_DELETE), .blocks = true,
                                          .names_files = true},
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
