#include "agent/worker/worker.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "agent/worker/admit.h"
#include "agent/worker/channel.h"
#include "agent/worker/check.h"
#include "agent/worker/facts.h"
#include "agent/worker/provision.h"
#include "agent/worker/space.h"
#include "agent/worker/survey.h"
#include "agent/worker/tally.h"
#include "agent/worker/targets.h"
#include "proto/wire.h"

/* It lasts as long as the process, because threads and the kernel may use its parts to the end. */
struct worker {
    struct arena arena;
    struct channel channel;
    struct places places;
    struct layout layout;
    struct crew crew;
    Worker__Report report; /* which lists the targets that the trial uses */
};

static Worker__Order *receive(struct worker *worker)
{
    Worker__Order *order;

    while (!channel_has_message(&worker->channel))
        if (!channel_fill(&worker->channel))
            _exit(1);
    order = channel_take(&worker->channel, &worker->arena, &worker__order__descriptor);
    if (!order)
        _exit(1);
    return order;
}

static void send_report(const struct worker *worker, const Worker__Report *report)
{
    if (channel_send(&worker->channel, &report->base))
        _exit(1);
}

static uint64_t left_by_chain(void *context, const struct file *file)
{
    const uint64_t *chain_seed = context;

    return file->about.st_ino && file->label.chain == *chain_seed ? file->label.size : 0;
}

/* So that the agent knows where it is stuck, if it comes to that. */
static void report_targets(struct worker *worker)
{
    const Worker__Site *site = worker->places.site;
    Worker__Report *report = &worker->report;

    for (uint32_t t = 0; t < site->n_targets; t++) {
        size_t file = 0;

        while (file < worker->layout.file_count &&
               worker->layout.files[file]->place.target != site->targets[t])
            file++;
        if (file < worker->layout.file_count)
            *ARENA_PUSH(&worker->arena, report->targets, report->n_targets) = t;
    }
    send_report(worker, report);
}

static const Worker__Target *target_used(const struct worker *worker, size_t index)
{
    return worker->places.site->targets[worker->report.targets[index]];
}

static void report_ready(struct worker *worker)
{
    Worker__Report *report = &worker->report;
    struct os_disks disks = {0};

    for (size_t t = 0; t < report->n_targets; t++)
        os_add_disks(&disks, facts_mount(target_used(worker, t), &worker->arena), &worker->arena);
    WIRE_SET(report, ready, true);
    report->devices = disks.list;
    report->n_devices = disks.incomplete ? 0 : disks.count;
    send_report(worker, report);
}

/* Once its directories are open, whatever is mounted or unmounted cannot lead it elsewhere. */
static int confirm_targets(const struct worker *worker, struct error *err)
{
    for (size_t t = 0; t < worker->report.n_targets; t++)
        if (target_confirm(target_used(worker, t), err))
            return -1;
    return 0;
}

static struct facts read_settings(struct worker *worker)
{
    struct facts settings = {0};

    facts_of_settings(&settings, &worker->arena);
    for (size_t t = 0; t < worker->report.n_targets; t++)
        facts_of_target(&settings, target_used(worker, t), &worker->arena);
    return settings;
}

/* A trial that ran partly under one setting and partly under another is true of neither. */
static int confirm_settings(struct worker *worker, struct facts before, Iolab__Result *result,
                            struct error *err)
{
    const Worker__Site *site = worker->places.site;
    struct facts changed = facts_changed(before, read_settings(worker), &worker->arena);

    if (changed.count) {
        const Iolab__Fact *now = changed.list[0], *old = facts_find(before, now);

        return busy(err, "%s%s%s changed from %s to %s while it ran; leave it alone during a run",
                    now->name, now->target ? " of " : "", now->target ? now->target : "",
                    old ? old->value : "unset", now->value ? now->value : "unset");
    }
    changed =
        facts_changed((struct facts){site->settings, site->n_settings}, before, &worker->arena);
    result->changed_facts = changed.list;
    result->n_changed_facts = changed.count;
    return 0;
}

/* The case passed these checks as the run began, so what refuses it now may well pass. */
static int check_again(struct worker *worker, bool destroy_data, struct error *err)
{
    struct space space = {.arena = &worker->arena};

    if (!check_layout(&worker->layout, destroy_data, err) &&
        !space_claim(&space, &worker->layout, err))
        return 0;
    err->kind = err->kind == ERROR_REFUSED ? ERROR_BUSY : err->kind;
    return -1;
}

/* What follows, such as syncing its files, must not show in the trial's counters. */
static void report_finished(struct worker *worker)
{
    Worker__Report report = WORKER__REPORT__INIT;

    WIRE_SET(&report, finished, true);
    send_report(worker, &report);
    receive(worker);
}

static int run_trial(struct worker *worker, const Iolab__Prepare *trial, Iolab__Result *result,
                     struct error *err)
{
    struct layout *layout = &worker->layout;
    uint64_t chain_seed = trial->seed | 1, *create_times;
    struct facts settings;
    struct board *board;

    if (admit_case(trial->workload, err) ||
        layout_build(layout, &worker->places, trial->workload, left_by_chain, &chain_seed, err))
        return -1;
    report_targets(worker);
    if (confirm_targets(worker, err) || check_again(worker, trial->destroy_data, err))
        return -1;
    board = mmap(NULL, board_size(layout->thread_count), PROT_READ | PROT_WRITE, MAP_SHARED,
                 WORKER_BOARD_FD, 0);
    if (board == MAP_FAILED)
        return fail_code(err, errno, "cannot map the memory shared with the agent");
    create_times = arena_calloc(&worker->arena, trial->workload->n_jobs, sizeof *create_times);
    if (provision_files(&worker->places, layout, chain_seed, board, create_times, err) ||
        crew_prepare(&worker->crew, layout, prng_derive(trial->seed, trial->id->case_index), board,
                     &worker->arena, err))
        return -1;
    settings = read_settings(worker);
    report_ready(worker);
    if (crew_run(&worker->crew, receive(worker)->start_at, err))
        return -1;
    report_finished(worker);
    tally_memory(&worker->crew, result, &worker->arena);
    for (size_t i = 0; i < worker->crew.count; i++, board_step(board))
        if (runner_release_memory(worker->crew.runners[i], err))
            return -1;
    if (provision_settle(layout, board, err) || confirm_targets(worker, err) ||
        confirm_settings(worker, settings, result, err))
        return -1;
    tally(&worker->crew, layout, create_times, result, &worker->arena);
    return 0;
}

static void raise_descriptor_limit(void)
{
    struct rlimit limit;

    /* If this fails, check_layout refuses a case that needs more. */
    if (!getrlimit(RLIMIT_NOFILE, &limit)) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

_Noreturn void worker_main(void)
{
    struct worker worker = {.channel = {.fd = WORKER_CHANNEL_FD}, .report = WORKER__REPORT__INIT};
    Worker__Report report = WORKER__REPORT__INIT;
    Iolab__Result result = IOLAB__RESULT__INIT;
    Iolab__Closed cleaned = IOLAB__CLOSED__INIT;
    struct pollfd hangup = {WORKER_CHANNEL_FD, POLLIN, 0};
    const Worker__Order *order;
    struct error err;

    if (os_become_worker("iolab-worker")) {
        perror("iolab-agent: cannot become a worker");
        _exit(1);
    }
    /* An agent that died before that call would never be missed. */
    if (poll(&hangup, 1, 0) > 0 && hangup.revents & POLLHUP)
        _exit(1);
    signal(SIGBUS, SIG_DFL); /* the agent explains it, whatever a sanitizer would make of it */
    signal(SIGXFSZ, SIG_IGN);
    raise_descriptor_limit();
    order = receive(&worker);
    worker.places = (struct places){&worker.arena, &worker.arena, order->site, NULL};
    if (order->check) {
        report.checked = survey(order->site, order->check, &worker.arena);
        report.site = order->site;
    } else if (order->trial) {
        WIRE_SET(&result, status, IOLAB__STATUS__STATUS_OK);
        report.result = run_trial(&worker, order->trial, &result, &err)
                            ? wire_failure(&err, &worker.arena)
                            : &result;
    } else {
        cleaned.error = scratch_clean(order->site, &err) ? err.text : NULL;
        report.cleaned = &cleaned;
    }
    send_report(&worker, &report);
    _exit(0);
}
