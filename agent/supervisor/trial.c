#include "agent/supervisor/trial.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/monitor/monitor.h"
#include "agent/os/kernel_log.h"
#include "agent/os/os.h"
#include "common/units.h"
#include "proto/bounds.h"
#include "proto/job_rules.h"

#define PROGRESS_INTERVAL (250 * MILLISECOND)
#define LATEST_START (60 * SECOND)

struct trial {
    const struct trial_setup *setup;
    struct arena *arena;
    struct child child;
    struct board *board;
    size_t threads;

    Iolab__Progress__State state;
    const Worker__Report *ready;
    Iolab__Start *start;
    uint64_t start_at, targets;
    struct followers *followers; /* of each job, until the monitor has them */
    char *note;
    struct monitor *monitor;
    bool cancelled;

    uint64_t timeout, steps, last_step, next_progress;
};

static void post_progress(struct trial *trial, uint64_t now)
{
    struct reading created = cell_read(&trial->board->created);
    Iolab__Progress progress = IOLAB__PROGRESS__INIT;
    Iolab__Reply reply = IOLAB__REPLY__INIT;

    progress.id = trial->setup->prepare->id;
    WIRE_SET(&progress, state, trial->state);
    WIRE_SET(&progress, created_bytes, created.first);
    WIRE_SET(&progress, create_bytes, created.second);
    if (trial->state != IOLAB__PROGRESS__STATE__READY && now > trial->last_step)
        WIRE_SET(&progress, idle_for, now - trial->last_step);
    if (trial->monitor && now > trial->start_at) {
        WIRE_SET(&progress, elapsed, now - trial->start_at);
        WIRE_SET(&progress, bytes, monitor_activity(trial->board, trial->threads).bytes);
        monitor_preview(trial->monitor, &progress);
    }
    reply.progress = &progress;
    message_queue_push(trial->setup->replies, 0, &reply.base);
}

static void begin(struct trial *trial)
{
    Worker__Command command = WORKER__COMMAND__INIT;
    uint64_t now = monotonic_ns();
    struct monitor_setup monitoring = {
        .workload = trial->setup->prepare->workload,
        .board = trial->board,
        .worker = trial->child.pid,
        .followers = trial->followers,
        .devices = trial->ready->devices,
        .device_count = trial->ready->n_devices,
        .start_at = trial->start->has_at ? MIN(trial->start->at, now + LATEST_START) : now,
    };

    /* If the instant has passed, the trial starts at once, and start_error says how late it was. */
    trial->start_at = monitoring.start_at = MAX(monitoring.start_at, 1);
    trial->monitor = monitor_new(&monitoring);
    trial->followers = NULL;
    trial->state = IOLAB__PROGRESS__STATE__RUNNING;
    trial->last_step = MAX(now, trial->start_at);
    trial->next_progress = trial->last_step + PROGRESS_INTERVAL;
    WIRE_SET(&command, start_at, trial->start_at);
    (void)channel_send(&trial->child.channel, &command.base); /* if it died, child_wait says so */
}

static void read_signals(struct trial *trial)
{
    for (struct queued_message *queued; (queued = message_queue_pop(trial->setup->signals));) {
        Iolab__Start *start =
            queued_message_unpack(queued, &iolab__start__descriptor, trial->arena);

        if (start && wire_same_trial(start->id, trial->setup->prepare->id)) {
            if (queued->kind == SIGNAL_START && !trial->start)
                trial->start = start;
            trial->cancelled |= queued->kind == SIGNAL_CANCEL ||
                                (queued->kind == SIGNAL_CANCEL_UNLESS_STARTED && !trial->start);
        }
        queued_message_free(queued);
    }
}

static bool has_timed_out(struct trial *trial, uint64_t now)
{
    struct activity activity = monitor_activity(trial->board, trial->threads);

    if (activity.steps != trial->steps || activity.sleeping)
        trial->last_step = now;
    trial->steps = activity.steps;
    return now >= trial->last_step + trial->timeout;
}

static int handle_report(struct trial *trial, const Worker__Report *report, struct error *err)
{
    for (size_t i = 0; i < report->n_targets; i++)
        trial->targets |= UINT64_C(1) << report->targets[i] % 64;
    if (report->ready) {
        trial->followers = followers_open(trial->setup->prepare->workload, trial->board,
                                          trial->child.pid, &trial->note, trial->arena, err);
        if (!trial->followers)
            return -1;
        trial->ready = report;
        trial->state = IOLAB__PROGRESS__STATE__READY;
        trial->next_progress = UINT64_MAX; /* it may wait long for other machines */
        post_progress(trial, monotonic_ns());
    } else if (report->finished && trial->monitor) {
        monitor_stop(trial->monitor);
        (void)channel_send(&trial->child.channel, &((Worker__Command)WORKER__COMMAND__INIT).base);
    }
    return 0;
}

/* Returns the worker's result; or NULL, with `err` set unless the worker died or was cancelled. */
static Iolab__Result *supervise(struct trial *trial, struct error *err)
{
    trial->last_step = monotonic_ns();
    trial->next_progress = trial->last_step + PROGRESS_INTERVAL;
    for (;;) {
        uint64_t now = monotonic_ns(), due;
        enum child_event event;
        Worker__Report *report;

        read_signals(trial);
        if (trial->cancelled)
            return NULL;
        if (trial->state == IOLAB__PROGRESS__STATE__READY && trial->start)
            begin(trial);
        due = trial->monitor ? monitor_poll(trial->monitor) : UINT64_MAX;
        if (now >= trial->next_progress) {
            if (has_timed_out(trial, now)) {
                error_set(err, ERROR_FAILED,
                          "nothing happened for %s; see that machine's kernel log, or raise "
                          "trial_timeout",
                          format_duration((double)trial->timeout).text);
                return NULL;
            }
            post_progress(trial, now);
            trial->next_progress = now + PROGRESS_INTERVAL;
        }
        event = child_wait(&trial->child, trial->setup->signals->wake.fd,
                           MIN(due, trial->next_progress), &report, trial->arena);
        if (event == CHILD_GONE || (event == CHILD_REPORTED && report->result))
            return event == CHILD_GONE ? NULL : report->result;
        if (event == CHILD_REPORTED && handle_report(trial, report, err))
            return NULL;
    }
}

static Iolab__Result *finish_trial(struct trial *trial, struct straggler *straggler)
{
    struct error err = {0}, death;
    int kernel_log = os_open_kernel_log();
    Iolab__Result *result = supervise(trial, &err);
    bool ok = result && result->status == IOLAB__STATUS__STATUS_OK;
    bool died = !result && !err.text[0];

    if (!result)
        result = wire_failure(&err, trial->arena);
    result->note = trial->note;
    for (size_t i = 0; trial->followers && i < trial->setup->prepare->workload->n_jobs; i++)
        followers_close(&trial->followers[i]);
    if (trial->monitor)
        monitor_finish(trial->monitor, result, trial->arena);
    *straggler = (struct straggler){trial->child.pid, !ok, trial->targets};
    if (ok)
        child_release(&trial->child);
    else if (child_end(&trial->child, &death))
        straggler->pid = 0;
    if (trial->cancelled) {
        result->status = IOLAB__STATUS__STATUS_CANCELLED;
        result->error = NULL;
    } else if (died) {
        result->error = arena_strdup(trial->arena, death.text);
    }
    if (!ok && straggler->pid && result->error)
        result->error = arena_printf(trial->arena, "%s; its worker, process %d, cannot be killed",
                                     result->error, (int)straggler->pid);
    for (char *rest = os_take_kernel_log(kernel_log, trial->arena); rest;)
        *ARENA_PUSH(trial->arena, result->kernel_log, result->n_kernel_log) = strsep(&rest, "\n");
    if (trial->start && trial->start->has_wall_time)
        WIRE_SET(result, wall_time, trial->start->wall_time);
    result->has_start_error &= trial->start && trial->start->has_at;
    return result;
}

/* Returns the descriptor of the board, which it maps. */
static int open_board(struct trial *trial, struct error *err)
{
    size_t size = board_size(trial->threads);
    int fd = os_shared_memory();

    trial->board = fd < 0 || ftruncate(fd, (off_t)size)
                       ? MAP_FAILED
                       : mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    if (trial->board != MAP_FAILED)
        return fd;
    error_set_code(err, errno, "the agent cannot share memory with its worker");
    if (fd >= 0)
        close(fd);
    return -1;
}

Iolab__Result *trial_run(Worker__Machine *machine, const struct trial_setup *setup,
                         struct straggler *straggler, struct arena *arena)
{
    const Iolab__Case *workload = setup->prepare->workload;
    struct trial trial = {.setup = setup, .arena = arena, .timeout = MAX_TIME};
    Worker__Command command = WORKER__COMMAND__INIT;
    Iolab__Result *result;
    struct error err;
    int board_fd, status;

    *straggler = (struct straggler){0};
    if (case_validate(workload, &err))
        return wire_failure(&err, arena);
    trial.threads = case_thread_count(workload);
    for (size_t i = 0; i < workload->n_jobs; i++)
        trial.timeout = MIN(trial.timeout, workload->jobs[i]->trial_timeout);
    board_fd = open_board(&trial, &err);
    if (board_fd < 0)
        return wire_failure(&err, arena);
    command.machine = machine;
    command.trial = setup->prepare;
    status = child_start(&trial.child, &command, board_fd, &err);
    close(board_fd);
    result = status ? wire_failure(&err, arena) : finish_trial(&trial, straggler);
    munmap(trial.board, board_size(trial.threads));
    return result;
}
