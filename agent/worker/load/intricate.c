#include "agent/worker/load/intricate.h"

#include "agent/engines/priority.h"
#include "agent/worker/load/turnover.h"
#include "common/clock.h"
#include "proto/iolog.h"

enum step {
    STEP_CHOOSE,
    STEP_PREPARE, /* unmap the last block; map or trim the next */
    STEP_MOVE,
    STEP_SYNC_RANGE,
};

void intricate_init(struct source *source, struct arena *arena)
{
    const Iolab__Job *job = source->job;

    source->is_intricate = job->read_iolog || job->map_each || job->sync_file_range ||
                           job_does(job, DIR_TRIM) || job_has_priorities(job) ||
                           job_opens_as_it_goes(job);
    if (job->sync_file_range)
        source->ranges = arena_calloc(arena, source->file_count, sizeof *source->ranges);
}

static uint16_t usual_priority(const Iolab__Job *job, enum direction direction)
{
    uint64_t io_class = pair_value(job->cmdprio_class, direction);

    return priority_of(io_class ? io_class : REAL_TIME, pair_value(job->cmdprio, direction));
}

void intricate_choose_priority(struct source *source, struct request *request)
{
    const Iolab__Job *job = source->job;
    const Iolab__PrioritySplit *split = job->cmdprio_bssplit;
    bool is_read = request->direction == DIR_READ;
    uint64_t drawn = job_has_priorities(job) ? prng_below(&source->data_prng, 100) : 100;

    request->priority = drawn < pair_value(job->cmdprio_percentage, request->direction)
                            ? usual_priority(job, request->direction)
                            : 0;
    for (size_t i = 0;
         split && !request->priority && i < (is_read ? split->n_read : split->n_write); i++) {
        const Iolab__PriorityShare *share = is_read ? split->read[i] : split->write[i];

        if (share->size == request->length && drawn < share->percent)
            request->priority = share->io_class ? priority_of(share->io_class, share->level)
                                                : usual_priority(job, request->direction);
        else if (share->size == request->length)
            drawn -= share->percent;
    }
}

/* All but what belongs to the slot. */
static void copy_place(struct request *to, const struct request *from, enum direction direction)
{
    to->direction = direction;
    to->file = from->file;
    to->offset = from->offset;
    to->length = from->length;
    to->due = direction == from->direction ? from->due : 0;
    to->ends_file = direction == from->direction && from->ends_file;
}

bool intricate_unmap(struct source *source, struct request *request)
{
    if (!source->mapped.length)
        return false;
    copy_place(request, &source->mapped, DIR_UNMAP);
    source->mapped.length = 0;
    return true;
}

/* The log's gaps are kept on the whole, so a job that has fallen behind catches up. */
static enum next next_logged(struct source *source, uint64_t now, struct request *request)
{
    const Iolab__Job *job = source->job;
    const Iolab__LogEntries *log = job->read_iolog->entries;
    size_t at = source->log_place < log->n_kinds ? source->log_place : 0;
    uint64_t due =
        (at ? source->log_due : now) +
        (job->replay_no_stall || !at ? 0
                                     : log->gaps[at] * MICROSECOND * 100 / job->replay_time_scale);

    source->wake = MIN(due, source->left.deadline);
    if (due > now)
        return NEXT_WAIT;
    source->log_due = due;
    source->log_place = at + 1;
    request->data_only = log->kinds[at] == LOG_DATASYNC;
    request->direction = request->data_only ? DIR_SYNC : (enum direction)log->kinds[at];
    request->file = source->file_count > 1 ? log->files[at] : 0;
    request->offset = log->offsets[at];
    request->length = log->lengths[at];
    source->left.ops -= request->direction == DIR_SYNC;
    return NEXT_REQUEST;
}

/* As in fio, a range reaches from the first to the last byte written since the file's last sync. */
static void track_range(struct source *source, const struct request *request)
{
    struct written_range *range = &source->ranges[request->file];

    if (request->direction == DIR_SYNC)
        *range = (struct written_range){0};
    if (request->direction != DIR_WRITE)
        return;
    range->start = range->end ? MIN(range->start, request->offset) : request->offset;
    range->end = MAX(range->end, request->offset + request->length);
    if (!source->sync_due && source->writes % source->job->sync_file_range->writes == 0)
        source->step = STEP_SYNC_RANGE;
}

static void move(struct source *source, struct request *request)
{
    source->step = STEP_CHOOSE;
    source_issue(source, request);
    intricate_choose_priority(source, request);
    if (source->ranges)
        track_range(source, request);
    /* A sync that follows is the file's last request. */
    source->coming = *request;
    request->ends_file &= !source->sync_due && source->step == STEP_CHOOSE;
}

static void take_step(struct source *source, struct request *request)
{
    const struct request *coming = &source->coming;

    if (source->step == STEP_SYNC_RANGE) {
        copy_place(request, coming, DIR_SYNC);
        request->length = 0;
        request->is_range = true;
        request->ends_file = coming->ends_file;
        source->step = STEP_CHOOSE;
    } else if (source->step == STEP_MOVE) {
        copy_place(request, coming, coming->direction);
        move(source, request);
    } else if (!intricate_unmap(source, request)) {
        copy_place(request, coming, source->job->map_each ? DIR_MAP : DIR_TRIM);
        source->mapped = source->job->map_each ? *coming : source->mapped;
        source->step = STEP_MOVE;
    }
}

static enum next begin(struct source *source, uint64_t now, uint32_t file, struct request *request)
{
    const Iolab__Job *job = source->job;
    enum next next;

    request->ends_file = false;
    next = job->read_iolog ? next_logged(source, now, request)
                           : source_choose(source, now, file, request);
    if (next != NEXT_REQUEST || source->replaying)
        return next;
    if (request->direction == DIR_SYNC)
        request->ends_file = source->coming.ends_file && source->coming.file == request->file;
    if (request->direction == DIR_SYNC || !(job->map_each || job_trims_first(job))) {
        move(source, request);
        return next;
    }
    source->coming = *request;
    source->step = STEP_PREPARE;
    take_step(source, request);
    return next;
}

enum next intricate_next(struct source *source, uint64_t now, uint32_t file,
                         struct request *request)
{
    enum next next = NEXT_REQUEST;

    if (source->step == STEP_CHOOSE || source->replaying)
        next = begin(source, now, file, request);
    else
        take_step(source, request);
    if (next != NEXT_REQUEST)
        return next;
    if (source->turnover && !turnover_count(source->turnover, request))
        return NEXT_ALONE;
    return request_is_for_the_loop(request) ? NEXT_ALONE : NEXT_REQUEST;
}
