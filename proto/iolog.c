#include "proto/iolog.h"

#include <string.h>

#include "proto/bounds.h"
#include "proto/job.h"
#include "proto/wire.h"

#define LONGEST_GAP UINT64_C(100000000000) /* microseconds: over a day */
#define MOVING (OPERATION_BIT(DIR_READ) | OPERATION_BIT(DIR_WRITE) | OPERATION_BIT(DIR_TRIM))

static bool add_entry(Iolab__IoLog *log, const Iolab__LogEntries *all, size_t i)
{
    uint32_t kind = all->kinds[i] == LOG_DATASYNC ? DIR_SYNC : all->kinds[i];
    uint64_t offset = all->offsets[i], length = all->lengths[i];

    if (kind >= DIRECTIONS || all->files[i] >= log->n_ends || offset > MAX_SIZE ||
        all->gaps[i] > LONGEST_GAP || (kind == DIR_SYNC) != !length)
        return false;
    WIRE_SET(log, operations, log->operations | OPERATION_BIT(kind));
    if (!length)
        return true;
    log->ends[all->files[i]] = MAX(log->ends[all->files[i]], offset + length);
    WIRE_SET(log, longest, MAX(log->longest, length));
    WIRE_SET(log, step,
             greatest_common_divisor(greatest_common_divisor(log->step, length), offset));
    WIRE_SET(log, bytes, log->bytes + length);
    return true;
}

bool iolog_summarise(Iolab__IoLog *log, size_t file_count, struct arena *arena)
{
    const Iolab__LogEntries *all = log->entries;
    size_t count = all->n_kinds;
    bool holds = count <= MAX_LOG_ENTRIES && all->n_files == count && all->n_offsets == count &&
                 all->n_lengths == count && all->n_gaps == count;

    log->ends = arena_calloc(arena, log->n_ends = file_count, sizeof *log->ends);
    for (size_t i = 0; holds && i < count; i++)
        holds = add_entry(log, all, i);
    return holds;
}

static bool is_true_to_entries(const Iolab__IoLog *log)
{
    Iolab__IoLog own = IOLAB__IO_LOG__INIT;
    struct arena arena = {0};
    bool is_true;

    own.entries = log->entries;
    is_true = iolog_summarise(&own, log->n_ends, &arena) && own.operations == log->operations &&
              own.longest == log->longest && own.step == log->step &&
              !memcmp(own.ends, log->ends, log->n_ends * sizeof *log->ends);
    arena_free(&arena);
    return is_true;
}

bool iolog_holds(const Iolab__IoLog *log)
{
    for (size_t i = 0; i < log->n_ends; i++)
        if (log->ends[i] > MAX_SIZE)
            return false;
    return log->n_ends && log->n_ends <= MAX_FILES_PER_CASE && log->operations & MOVING &&
           !(log->operations & ~(MOVING | OPERATION_BIT(DIR_SYNC))) && log->step &&
           log->step <= log->longest && log->longest <= MAX_BLOCK_SIZE && log->bytes <= MAX_SIZE &&
           (!log->entries || is_true_to_entries(log));
}

uint64_t iolog_end(const Iolab__Job *job, size_t file)
{
    const Iolab__IoLog *log = job->read_iolog;
    uint64_t end = MAX(log->ends[file], log->step);

    for (size_t i = 0; job_file_count(job) == 1 && i < log->n_ends; i++)
        end = MAX(end, log->ends[i]);
    return end;
}
