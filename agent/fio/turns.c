#include "agent/fio/turns.h"

static void seed(struct fio_turns *turns)
{
    turns->file_random = fio_random_for(&turns->seeds, FIO_FILES);
    turns->direction_random = fio_random_for(&turns->seeds, FIO_DIRECTIONS);
}

void fio_turns_init(struct fio_turns *turns, const struct fio_seeds *seeds, uint32_t file_count,
                    struct arena *arena)
{
    *turns = (struct fio_turns){
        .seeds = *seeds,
        .files = arena_calloc(arena, file_count, sizeof(struct fio_file)),
        .file_count = file_count,
    };
    seed(turns);
}

void fio_turns_restart(struct fio_turns *turns)
{
    const Iolab__Job *job = turns->seeds.job;

    /* With do_verify=0, fio forgets to start over for the rest of an io_size. */
    turns->ended |= turns->spent_count == turns->file_count && !job->do_verify &&
                    !job->time_based && job->loops == 1;
    for (uint32_t i = 0; i < turns->file_count; i++)
        turns->files[i] = (struct fio_file){0};
    turns->spent_count = 0;
    turns->keep_until = 0;
    if (fio_repeats_passes(job))
        seed(turns);
}

uint32_t fio_turns_next_file(struct fio_turns *turns)
{
    const Iolab__Service *service = turns->seeds.job->file_service_type;
    Iolab__Service__Kind kind = service ? service->kind : IOLAB__SERVICE__KIND__ROUNDROBIN;

    if (turns->ended || turns->spent_count == turns->file_count)
        return NO_FILE;
    if (turns->files[turns->current].open && turns->burst_left) {
        turns->burst_left--;
        return turns->current;
    }
    do {
        if (kind == IOLAB__SERVICE__KIND__RANDOM)
            turns->next = (uint32_t)fio_random_below(&turns->file_random, turns->file_count);
        turns->current = turns->next;
        turns->next = turns->next + 1 < turns->file_count ? turns->next + 1 : 0;
    } while (turns->files[turns->current].spent);
    turns->burst_left = service ? MAX(service->burst, 1) - 1 : 0;
    if (kind == IOLAB__SERVICE__KIND__SEQUENTIAL)
        turns->burst_left = UINT64_MAX;
    return turns->current;
}

void fio_turns_spend_file(struct fio_turns *turns, uint32_t file)
{
    turns->files[file] = (struct fio_file){.spent = true};
    turns->spent_count++;
}

/* After a change, the new direction stands until it has caught up with a share of the old. */
enum direction fio_turns_next_direction(struct fio_turns *turns)
{
    const Iolab__Job *job = turns->seeds.job;
    unsigned reads = job_read_percent(job);
    enum direction drawn;

    if (reads % 100 == 0)
        return reads ? DIR_READ : DIR_WRITE;
    if (turns->issued[turns->direction] < turns->keep_until)
        return turns->direction;
    drawn = fio_random_below(&turns->direction_random, 100) < reads ? DIR_READ : DIR_WRITE;
    if (drawn != turns->direction)
        turns->keep_until =
            percent_of(turns->issued[turns->direction], drawn == DIR_READ ? reads : 100 - reads);
    return turns->direction = drawn;
}
