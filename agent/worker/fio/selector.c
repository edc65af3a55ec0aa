#include "agent/worker/fio/selector.h"

static void seed(struct fio_selector *selector)
{
    selector->file_random = fio_random_for(&selector->seeds, FIO_FILES);
    selector->direction_random = fio_random_for(&selector->seeds, FIO_READ_WRITE_MIX);
}

void fio_selector_init(struct fio_selector *selector, const struct fio_seeds *seeds,
                       uint32_t file_count, struct arena *arena)
{
    *selector = (struct fio_selector){
        .seeds = *seeds,
        .files = arena_calloc(arena, file_count, sizeof(struct fio_file)),
        .file_count = file_count,
        .read_percent = job_percent(seeds->job, DIR_READ),
    };
    seed(selector);
}

void fio_selector_restart(struct fio_selector *selector)
{
    const Iolab__Job *job = selector->seeds.job;

    /* With do_verify=0, fio forgets to start over for the rest of an io_size. */
    selector->ended |= selector->spent_count == selector->file_count && !job->do_verify &&
                       !job->time_based && job->loops == 1;
    for (uint32_t i = 0; i < selector->file_count; i++)
        selector->files[i] = (struct fio_file){0};
    selector->spent_count = 0;
    selector->keep_until = 0;
    if (fio_repeats_passes(job))
        seed(selector);
}

uint32_t fio_selector_next_file(struct fio_selector *selector)
{
    const Iolab__Service *service = selector->seeds.job->file_service_type;
    Iolab__Service__Kind kind = service ? service->kind : IOLAB__SERVICE__KIND__ROUNDROBIN;

    if (selector->ended || selector->spent_count == selector->file_count)
        return NO_FILE;
    if (selector->files[selector->current].open && selector->burst_left) {
        selector->burst_left--;
        return selector->current;
    }
    do {
        if (kind == IOLAB__SERVICE__KIND__RANDOM)
            selector->next =
                (uint32_t)fio_random_below(&selector->file_random, selector->file_count);
        selector->current = selector->next;
        selector->next = selector->next + 1 < selector->file_count ? selector->next + 1 : 0;
    } while (selector->files[selector->current].spent);
    selector->burst_left = service ? MAX(service->burst, 1) - 1 : 0;
    if (kind == IOLAB__SERVICE__KIND__SEQUENTIAL)
        selector->burst_left = UINT64_MAX;
    return selector->current;
}

void fio_selector_finish_file(struct fio_selector *selector, uint32_t file)
{
    selector->files[file] = (struct fio_file){.spent = true};
    selector->spent_count++;
}

/* After a change, the new direction stands until it has caught up with a share of the old. */
enum direction fio_selector_next_direction(struct fio_selector *selector)
{
    unsigned reads = selector->read_percent;
    enum direction drawn;

    if (reads % 100 == 0)
        return reads ? DIR_READ : DIR_WRITE;
    if (selector->issued[selector->direction] < selector->keep_until)
        return selector->direction;
    drawn = fio_random_below(&selector->direction_random, 100) < reads ? DIR_READ : DIR_WRITE;
    if (drawn != selector->direction)
        selector->keep_until = percent_of(selector->issued[selector->direction],
                                          drawn == DIR_READ ? reads : 100 - reads);
    return selector->direction = drawn;
}
