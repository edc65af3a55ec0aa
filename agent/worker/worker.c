#include "agent/worker/worker.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "agent/worker/channel.h"
#include "agent/worker/check/check.h"
#include "agent/worker/check/preflight.h"
#include "agent/worker/check/space.h"
#include "agent/worker/facts.h"
#include "agent/worker/files/provision.h"
#include "agent/worker/files/targets.h"
#include "agent/worker/findings.h"
#include "agent/worker/program/granted.h"
#include "agent/worker/program/program.h"
#include "agent/worker/result.h"
#include "agent/worker/settings/restore.h"
#include "agent/worker/settings/settings.h"
#include "proto/job_rules.h"
#include "proto/wire.h"

/* It lasts as long as the process, because threads and the kernel may use its parts to the end. */
struct worker {
    struct arena arena;
    struct channel channel;
    struct policy policy;
    struct layout layout;
    struct settings settings;
    struct thread_group group;
    Worker__Report report; /* which lists the targets that the trial uses */
};

static Worker__Command *receive(struct worker *worker)
{
    Worker__Command *command;

    while (!channel_has_message(&worker->channel))
        if (!channel_fill(&worker->channel))
            _exit(1);
    command = channel_take(&worker->channel, &worker->arena, &worker__command__descriptor);
    if (!command)
        _exit(1);
    return command;
}

static void send_report(const struct worker *worker, const Worker__Report *report)
{
    if (channel_send(&worker->channel, &report->base))
        _exit(1);
}

static uint64_t left_by_chain(void *context, const struct file *file)
{
    const Iolab__Prepare *trial = context;
    bool is_left = (trial->workload->follows && file->label.chain == (trial->seed | 1)) ||
                   (trial->workload->after_setup && !strcmp(file->label.recipe, SETUP_RECIPE));

    return file->about.st_ino && is_left ? file->label.size : 0;
}

/* Tells the agent which targets the trial uses, so that it can avoid them if this worker hangs. */
static void report_targets(struct worker *worker)
{
    const Worker__Machine *machine = worker->policy.machine;
    Worker__Report *report = &worker->report;

    for (uint32_t t = 0; t < machine->n_targets; t++) {
        size_t file = 0;

        while (file < worker->layout.file_count &&
               worker->layout.files[file]->place.target != machine->targets[t])
            file++;
        if (file < worker->layout.file_count)
            *ARENA_PUSH(&worker->arena, report->targets, report->n_targets) = t;
    }
    send_report(worker, report);
}

static const Worker__Target *target_used(const struct worker *worker, size_t index)
{
    return worker->policy.machine->targets[worker->report.targets[index]];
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

/* The directories are open by now, so a later mount or unmount cannot redirect the trial. */
static int confirm_targets(const struct worker *worker, struct error *err)
{
    for (size_t t = 0; t < worker->report.n_targets; t++)
        if (target_confirm(target_used(worker, t), err))
            return -1;
    return 0;
}

static struct facts read_facts(struct worker *worker)
{
    struct facts settings = {0};

    facts_of_settings(&settings, &worker->arena);
    granted_add_facts(&settings, worker->policy.machine, &worker->arena);
    for (size_t t = 0; t < worker->report.n_targets; t++)
        facts_of_target(&settings, target_used(worker, t), &worker->arena);
    return settings;
}

/* Fails if a fact changed during the trial, since the result would describe neither value. */
static int confirm_facts(struct worker *worker, struct facts before, Iolab__Result *result,
                         struct error *err)
{
    const Worker__Machine *machine = worker->policy.machine;
    struct facts changed = facts_changed(before, read_facts(worker), &worker->arena);

    if (changed.count) {
        const Iolab__Fact *now = changed.list[0], *old = facts_find(before, now);

        return busy(err, "%s%s%s changed from %s to %s while it ran; leave it alone during a run",
                    now->name, now->target ? " of " : "", now->target ? now->target : "",
                    old ? old->value : "unset", now->value ? now->value : "unset");
    }
    changed = facts_changed((struct facts){machine->settings, machine->n_settings}, before,
                            &worker->arena);
    result->changed_facts = changed.list;
    result->n_changed_facts = changed.count;
    return 0;
}

/*
 * The case passed these checks when the run began, so a refusal now is treated as temporary; except
 * on a filesystem that was not there then.
 */
static int check_again(struct worker *worker, bool destroy_data, struct error *err)
{
    struct space space = {.arena = &worker->arena};

    if (!check_layout(&worker->layout, destroy_data, err) &&
        !space_claim(&space, &worker->layout, err))
        return 0;
    for (size_t t = 0; t < worker->report.n_targets; t++)
        if (target_used(worker, t)->made)
            return -1;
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
    struct facts facts;
    struct board *board;
    struct loop_clock clock;

    loop_clock_mark(&clock);
    if (case_validate(trial->workload, err) ||
        settings_begin(&worker->settings, &worker->policy, trial, err) ||
        layout_build(layout, &worker->policy, trial->workload, left_by_chain, (void *)trial, err))
        return -1;
    report_targets(worker);
    if (confirm_targets(worker, err) || settings_apply(&worker->settings, layout, err) ||
        check_again(worker, trial->destroy_data, err))
        return -1;
    board = mmap(NULL, board_size(layout->thread_count), PROT_READ | PROT_WRITE, MAP_SHARED,
                 WORKER_BOARD_FD, 0);
    if (board == MAP_FAILED)
        return fail_code(err, errno, "cannot map the memory shared with the agent");
    create_times = arena_calloc(&worker->arena, trial->workload->n_jobs, sizeof *create_times);
    if (provision_files(&worker->policy, layout, chain_seed, board, create_times, err) ||
        settings_limit(&worker->settings, err) || programs_start(&worker->policy, layout, err) ||
        thread_group_prepare(&worker->group, layout,
                             prng_derive(trial->seed, trial->id->case_index), board, &worker->arena,
                             err))
        return -1;
    facts = read_facts(worker);
    report_ready(worker);
    loop_clock_calibrate(&clock); /* only now, so that any sleep is while the controller answers */
    if (thread_group_run(&worker->group, clock, receive(worker)->start_at, err))
        return -1;
    report_finished(worker);
    result_add_residency(&worker->group, result, &worker->arena);
    for (size_t i = 0; i < worker->group.count; i++, board_step(board))
        if (runner_release_memory(worker->group.runners[i], err))
            return -1;
    if (provision_settle(layout, board, err) || confirm_targets(worker, err) ||
        settings_confirm(&worker->settings, err) || confirm_facts(worker, facts, result, err))
        return -1;
    result_add_measurements(&worker->group, layout, create_times, result, &worker->arena);
    programs_add_captures(layout, result, &worker->arena);
    return findings_add(&worker->group, result, &worker->arena, err);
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
    const Worker__Command *command;
    struct error err;

    if (os_become_worker("iolab-worker")) {
        perror("iolab-agent: cannot become a worker");
        _exit(1);
    }
    /* If the agent died before that call, no signal will come, so check for it now. */
    if (poll(&hangup, 1, 0) > 0 && hangup.revents & POLLHUP)
        _exit(1);
    signal(SIGBUS, SIG_DFL); /* the agent explains it, whatever a sanitizer would make of it */
    signal(SIGXFSZ, SIG_IGN);
    raise_descriptor_limit();
    command = receive(&worker);
    worker.policy = (struct policy){&worker.arena, &worker.arena, command->machine, NULL};
    if (command->check) {
        report.checked = preflight_run(command->machine, command->check, &worker.arena);
        report.machine = command->machine;
    } else if (command->trial) {
        WIRE_SET(&result, status, IOLAB__STATUS__STATUS_OK);
        report.result = run_trial(&worker, command->trial, &result, &err)
                            ? wire_failure(&err, &worker.arena)
                            : &result;
    } else if (command->has_restore) {
        struct words troubles =
            restore_settings(command->machine->state, command->restore, &worker.arena);

        cleaned.unrestored = (char **)troubles.list;
        cleaned.n_unrestored = troubles.count;
        report.cleaned = &cleaned;
    } else {
        cleaned.error = scratch_clean(command->machine, &err) ? err.text : NULL;
        report.cleaned = &cleaned;
    }
    send_report(&worker, &report);
    _exit(0);
}
