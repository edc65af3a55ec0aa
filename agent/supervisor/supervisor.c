#include "agent/supervisor/supervisor.h"

#include <stdio.h>
#include <unistd.h>

#include "agent/os/sampler.h"
#include "agent/worker/settings/journal.h"
#include "agent/worker/settings/restore.h"
#include "common/units.h"

#define CHECK_TIMEOUT (30 * SECOND) /* a disk may have to spin up */
#define CLEAN_TIMEOUT (120 * SECOND)
#define POLL_MS 100

static void reap_stragglers(struct supervisor *supervisor)
{
    for (size_t i = supervisor->straggler_count; i--;)
        if (child_has_exited(supervisor->stragglers[i].pid))
            supervisor->stragglers[i] = supervisor->stragglers[--supervisor->straggler_count];
}

static void add_straggler(struct supervisor *supervisor, struct straggler straggler)
{
    if (straggler.pid)
        supervisor->stragglers[supervisor->straggler_count++] = straggler;
}

/* It also marks the targets that stuck workers were using, so that later workers avoid them. */
int supervisor_check_ready(struct supervisor *supervisor, struct error *err)
{
    Worker__Machine *machine = supervisor->machine;

    reap_stragglers(supervisor);
    for (size_t t = 0; t < machine->n_targets; t++)
        WIRE_SET(machine->targets[t], stuck_worker, 0);
    for (size_t i = 0; i < supervisor->straggler_count; i++) {
        const struct straggler *one = &supervisor->stragglers[i];

        if ((one->stuck && !one->targets) || i == MAX_STRAGGLERS - 1)
            return busy(err,
                        "an earlier worker, process %d, is stuck in the kernel; the agent "
                        "refuses work until it exits, so see that machine's kernel log",
                        (int)one->pid);
        for (size_t t = 0; one->stuck && t < machine->n_targets; t++)
            if (one->targets >> t % 64 & 1)
                machine->targets[t]->stuck_worker = one->pid;
    }
    return 0;
}

/* Starts a worker for a command that ends in one report. */
static Worker__Report *run_command(struct supervisor *supervisor, Worker__Command *command,
                                   uint64_t timeout, struct arena *arena, struct error *err)
{
    Worker__Report *report = NULL;
    enum child_event event;
    struct child child;

    command->machine = supervisor->machine;
    if (supervisor_check_ready(supervisor, err) || child_start(&child, command, -1, err))
        return NULL;
    event = child_wait(&child, -1, monotonic_ns() + timeout, &report, arena);
    if (!child_end(&child, err))
        add_straggler(supervisor, (struct straggler){child.pid, true, 0});
    if (event == CHILD_QUIET)
        error_set(err, ERROR_FAILED,
                  "a target did not answer for %s; look for a frozen filesystem or a hung disk",
                  format_duration((double)timeout).text);
    return event == CHILD_REPORTED ? report : NULL;
}

static bool has_stuck_worker(const struct supervisor *supervisor)
{
    for (size_t i = 0; i < supervisor->straggler_count; i++)
        if (supervisor->stragglers[i].stuck)
            return true;
    return false;
}

/* Has a worker put settings back, and notes those that it could not. */
static void restore(struct supervisor *supervisor, Worker__Restore how)
{
    Worker__Command command = WORKER__COMMAND__INIT;
    struct arena *arena = &supervisor->unrestored_arena;
    struct words *unrestored = &supervisor->unrestored;
    const Worker__Report *report;
    struct error err;

    supervisor->has_news |= unrestored->count > 0;
    arena_free(arena);
    *unrestored = (struct words){0};
    if (!journal_exists(supervisor->machine->state))
        return;
    WIRE_SET(&command, restore,
             how == WORKER__RESTORE__RESTORE_ALL && has_stuck_worker(supervisor)
                 ? WORKER__RESTORE__RESTORE_FOR_NOW
                 : how);
    report = run_command(supervisor, &command, CLEAN_TIMEOUT, arena, &err);
    if (report)
        *unrestored = (struct words){(const char **)report->cleaned->unrestored,
                                     report->cleaned->n_unrestored};
    else
        *ARENA_PUSH(arena, unrestored->list, unrestored->count) =
            arena_printf(arena, "all that the run changed, since %s", err.text);
    supervisor->has_news |= unrestored->count > 0;
    FOR_EACH (trouble, *unrestored)
        fprintf(stderr, "iolab-agent: NOT PUT BACK: %s\n", *trouble);
}

/* The facts are to be the machine's own, even if a run is only taken up again. */
Iolab__Opened *supervisor_check_run(struct supervisor *supervisor, Iolab__Open *open,
                                    struct arena *arena, struct error *err)
{
    Worker__Command command = WORKER__COMMAND__INIT;
    const Worker__Report *report;

    supervisor->needs_cleaning = false; /* that happens when the new run ends */
    restore(supervisor, WORKER__RESTORE__RESTORE_ALL);
    command.check = open;
    report = run_command(supervisor, &command, CHECK_TIMEOUT, arena, err);
    if (!report)
        return NULL;
    arena_free(&supervisor->machine_arena);
    supervisor->machine = wire_clone(&supervisor->machine_arena, &report->machine->base);
    return report->checked;
}

Iolab__Result *supervisor_run_trial(struct supervisor *supervisor, const struct trial_setup *setup,
                                    struct arena *arena)
{
    struct straggler straggler;
    Iolab__Result *result = trial_run(supervisor->machine, setup, &straggler, arena);

    add_straggler(supervisor, straggler);
    return result;
}

char *supervisor_clean(struct supervisor *supervisor, struct arena *arena)
{
    Worker__Command command = WORKER__COMMAND__INIT;
    const Worker__Report *report;
    struct error err;
    char *trouble;

    restore(supervisor, WORKER__RESTORE__RESTORE_ALL);
    supervisor->needs_cleaning =
        has_stuck_worker(supervisor) && journal_exists(supervisor->machine->state);
    os_forget_functions();
    if (access(supervisor->machine->ledger, F_OK))
        return NULL;
    WIRE_SET(&command, clean, true);
    report = run_command(supervisor, &command, CLEAN_TIMEOUT, arena, &err);
    trouble = report ? report->cleaned->error : arena_strdup(arena, err.text);
    supervisor->needs_cleaning |= trouble && supervisor->straggler_count;
    if (trouble)
        fprintf(stderr, "iolab-agent: scratch files remain: %s\n", trouble);
    return trouble;
}

/* Between trials, it gives up a setting that another agent of its host is waiting for. */
int supervisor_poll(struct supervisor *supervisor)
{
    bool holds_settings =
        !supervisor->unrestored.count && journal_exists(supervisor->machine->state);
    struct arena arena = {0};

    reap_stragglers(supervisor);
    if (supervisor->needs_cleaning && !supervisor->straggler_count)
        supervisor_clean(supervisor, &arena);
    else if (holds_settings && restore_is_wanted(supervisor->machine->state))
        restore(supervisor, WORKER__RESTORE__RESTORE_WANTED);
    arena_free(&arena);
    return supervisor->straggler_count || holds_settings ? POLL_MS : -1;
}

void supervisor_end(struct supervisor *supervisor)
{
    for (size_t i = 0; i < supervisor->straggler_count; i++)
        if (!supervisor->stragglers[i].stuck)
            child_await_exit(supervisor->stragglers[i].pid, NULL);
    os_forget_functions();
    arena_free(&supervisor->unrestored_arena);
    arena_free(&supervisor->machine_arena);
}
