#include "agent/worker/load/turnover.h"

#include <errno.h>
#include <unistd.h>

#include "agent/worker/load/access.h"
#include "agent/worker/load/loop.h"

struct use {
    uint32_t requests; /* that have not completed */
    uint32_t place;    /* in `open` */
    bool is_closing, is_written, has_opened;
};

struct turnover {
    struct loop *loop;
    const Iolab__Job *job;
    const struct thread_layout *layout;
    struct use *uses;
    uint32_t *open, open_count, limit, closing_count;
};

struct turnover *turnover_new(struct loop *loop, const Iolab__Job *job,
                              const struct thread_layout *layout, struct arena *arena)
{
    struct turnover *turnover = ARENA_NEW(arena, struct turnover);

    *turnover = (struct turnover){loop, job, layout, .limit = (uint32_t)job_open_file_count(job)};
    turnover->uses = arena_calloc(arena, layout->file_count, sizeof *turnover->uses);
    turnover->open = arena_calloc(arena, turnover->limit, sizeof *turnover->open);
    return turnover;
}

static void set_closing(struct turnover *turnover, struct use *use, bool is_closing)
{
    turnover->closing_count += (uint32_t)is_closing - (uint32_t)use->is_closing;
    use->is_closing = is_closing;
}

bool turnover_count(struct turnover *turnover, const struct request *request)
{
    struct use *use = &turnover->uses[request->file];

    use->requests++;
    use->is_written |= operations[request->direction].modifies;
    set_closing(turnover, use, use->is_closing || request->ends_file);
    return turnover->layout->extents[request->file].fd >= 0;
}

static int close_file(struct turnover *turnover, uint32_t file, struct error *err)
{
    struct engine_file *extent = &turnover->layout->extents[file];
    struct request sync = {.direction = DIR_SYNC, .file = file};
    struct use *use = &turnover->uses[file];
    int fd = extent->fd;

    set_closing(turnover, use, false);
    if (turnover->job->fsync_on_close && use->is_written) {
        turnover_count(turnover, &sync);
        if (loop_transfer(turnover->loop, &sync, err))
            return -1;
    }
    use->is_written = false;
    turnover->open[use->place] = turnover->open[--turnover->open_count];
    turnover->uses[turnover->open[use->place]].place = use->place;
    extent->fd = -1;
    return close(fd) ? fail_code(err, errno, "cannot close %s", extent->path) : 0;
}

/* A file that has had its pass will soon make way. Otherwise one that is idle has to. */
static int make_room(struct turnover *turnover, uint32_t wanted, struct error *err)
{
    while (turnover->open_count == turnover->limit) {
        uint32_t place =
            turnover->closing_count > turnover->uses[wanted].is_closing ? turnover->limit : 0;

        while (place < turnover->limit && turnover->uses[turnover->open[place]].requests)
            place++;
        if (place < turnover->limit ? close_file(turnover, turnover->open[place], err)
                                    : loop_reap(turnover->loop, 1, 1, err) < 0)
            return -1;
    }
    return 0;
}

int turnover_open(struct turnover *turnover, uint32_t file, struct error *err)
{
    struct use *use = &turnover->uses[file];

    if (turnover->layout->extents[file].fd >= 0)
        return 0;
    if (make_room(turnover, file, err) || access_open(turnover->job, turnover->layout, file, err))
        return -1;
    use->has_opened = true;
    turnover->open[use->place = turnover->open_count++] = file;
    return loop_reopened(turnover->loop, file, err);
}

int turnover_settle(struct turnover *turnover, const struct request *request, struct error *err)
{
    struct use *use = &turnover->uses[request->file];

    return !--use->requests && use->is_closing ? close_file(turnover, request->file, err) : 0;
}

int turnover_close_all(struct turnover *turnover, struct error *err)
{
    while (turnover->open_count)
        if (close_file(turnover, turnover->open[turnover->open_count - 1], err))
            return -1;
    return 0;
}

bool turnover_has_opened(const struct turnover *turnover, uint32_t file)
{
    return turnover->uses[file].has_opened;
}
