#include "agent/steward.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "agent/os/os.h"
#include "agent/spool.h"
#include "proto/units.h"

#define CHECK_PATIENCE (30 * SECOND) /* a disk may have to spin up */
#define CLEAN_PATIENCE (120 * SECOND)
#define STRAGGLER_POLL_MS 100

static void reap_stragglers(struct steward *steward)
{
    for (size_t i = steward->straggler_count; i--;)
        if (child_has_exited(steward->stragglers[i].pid))
            steward->stragglers[i] = steward->stragglers[--steward->straggler_count];
}

static void remember(struct steward *steward, struct straggler straggler)
{
    if (straggler.pid)
        steward->stragglers[steward->straggler_count++] = straggler;
}

/* A worker that is stuck in the kernel may wake at any time and write, so its targets are marked.
 */
static int mark_stuck_targets(struct steward *steward, struct error *err)
{
    Worker__Site *site = steward->site;

    reap_stragglers(steward);
    for (size_t t = 0; t < site->n_targets; t++)
        WIRE_SET(site->targets[t], stuck_worker, 0);
    for (size_t i = 0; i < steward->straggler_count; i++) {
        const struct straggler *one = &steward->stragglers[i];

        if ((one->stuck && !one->targets) || i == MAX_STRAGGLERS - 1)
            return busy(err,
                        "an earlier worker, process %d, is stuck in the kernel; the agent "
                        "refuses work until it exits, so see that machine's kernel log",
                        (int)one->pid);
        for (size_t t = 0; one->stuck && t < site->n_targets; t++)
            if (one->targets >> t % 64 & 1)
                site->targets[t]->stuck_worker = one->pid;
    }
    return 0;
}

/* Has a worker do a task that ends in one report. */
static Worker__Report *run_errand(struct steward *steward, Worker__Order *order, uint64_t patience,
                                  struct arena *arena, struct error *err)
{
    Worker__Report *report = NULL;
    enum child_event event;
    struct child child;

    order->site = steward->site;
    if (mark_stuck_targets(steward, err) || child_start(&child, order, -1, err))
        return NULL;
    event = child_wait(&child, -1, monotonic_ns() + patience, &report, arena);
    if (!child_end(&child, err))
        remember(steward, (struct straggler){child.pid, true, 0});
    if (event == CHILD_QUIET)
        error_set(err, ERROR_FAILED,
                  "a target did not answer for %s; look for a frozen filesystem or a hung disk",
                  format_duration((double)patience).text);
    return event == CHILD_REPORTED ? report : NULL;
}

static void post_result(void *context, Iolab__Result *result)
{
    struct steward *steward = context;
    Iolab__Reply reply = IOLAB__REPLY__INIT;

    reply.result = result;
    mailbox_post(&steward->replies, 0, &reply.base);
}

static void keep_site(struct steward *steward, const Worker__Site *site)
{
    arena_free(&steward->site_arena);
    steward->site = wire_clone(&steward->site_arena, &site->base);
}

static void open_run(struct steward *steward, Iolab__Open *open, struct arena *arena)
{
    Iolab__Refusal refusal = IOLAB__REFUSAL__INIT;
    Iolab__Reply reply = IOLAB__REPLY__INIT;
    Worker__Order order = WORKER__ORDER__INIT;
    const Worker__Report *report;
    struct error err;

    spool_each(steward->spool, open->run, post_result, steward);
    order.check = open;
    report = run_errand(steward, &order, CHECK_PATIENCE, arena, &err);
    if (report) {
        keep_site(steward, report->site);
        reply.opened = report->checked;
    } else {
        WIRE_SET(&refusal, reason, IOLAB__REFUSAL__REASON__BROKEN);
        refusal.message = err.text;
        reply.refusal = &refusal;
    }
    mailbox_post(&steward->replies, 0, &reply.base);
}

static void run_trial(struct steward *steward, Iolab__Prepare *prepare, struct arena *arena)
{
    struct trial_setup setup = {steward->site, prepare, &steward->signals, &steward->replies};
    Iolab__Result *result = spool_get(steward->spool, prepare->id, arena);
    struct straggler straggler = {0};
    bool worth_keeping = false;
    struct error err;

    if (result) {
        post_result(steward, result);
        return;
    }
    if (wire_check_known(&prepare->base, &err) || mark_stuck_targets(steward, &err) ||
        spool_check_room(steward->spool, &err)) {
        result = wire_failure(&err, arena);
    } else {
        result = trial_run(&setup, &straggler, arena);
        worth_keeping = result->status != IOLAB__STATUS__STATUS_CANCELLED && !result->transient;
    }
    remember(steward, straggler);
    result->id = prepare->id;
    result->boot_id = os_boot_id(arena);
    result->facts_digest = prepare->facts_digest;
    /* Sending it all the same can only lose less. */
    if (worth_keeping && spool_put(steward->spool, result, &err))
        fprintf(stderr, "iolab-agent: %s; the result is sent but not kept\n", err.text);
    post_result(steward, result);
}

/* Returns what went wrong, or NULL. */
static char *clean(struct steward *steward, struct arena *arena)
{
    Worker__Order order = WORKER__ORDER__INIT;
    const Worker__Report *report;
    struct error err;
    char *trouble;

    steward->clean_owed = false;
    if (access(steward->site->ledger, F_OK))
        return NULL;
    WIRE_SET(&order, clean, true);
    report = run_errand(steward, &order, CLEAN_PATIENCE, arena, &err);
    trouble = report ? report->cleaned->error : arena_strdup(arena, err.text);
    steward->clean_owed = trouble && steward->straggler_count;
    if (trouble)
        fprintf(stderr, "iolab-agent: scratch files remain: %s\n", trouble);
    return trouble;
}

static void close_run(struct steward *steward, const Iolab__Close *close, struct arena *arena)
{
    Iolab__Closed closed = IOLAB__CLOSED__INIT;
    Iolab__Reply reply = IOLAB__REPLY__INIT;

    closed.run = close->run;
    closed.error = clean(steward, arena);
    reply.closed = &closed;
    mailbox_post(&steward->replies, 0, &reply.base);
}

static void *contents(const struct letter *letter, const ProtobufCMessageDescriptor *descriptor,
                      struct arena *arena)
{
    return wire_unpack(arena, descriptor, letter->contents.data, letter->contents.size);
}

/* The main thread has unpacked each of these once already, so none can fail to. */
static void perform(struct steward *steward, const struct letter *letter, struct arena *arena)
{
    struct error err;

    switch (letter->kind) {
    case TASK_OPEN:
        steward->clean_owed = false; /* the new run's end will do it */
        open_run(steward, contents(letter, &iolab__open__descriptor, arena), arena);
        break;
    case TASK_TRIAL:
        run_trial(steward, contents(letter, &iolab__prepare__descriptor, arena), arena);
        break;
    case TASK_ACKNOWLEDGE:
        if (spool_remove(steward->spool, contents(letter, &iolab__trial_id__descriptor, arena),
                         &err))
            fprintf(stderr, "iolab-agent: %s\n", err.text);
        break;
    case TASK_CLOSE:
        close_run(steward, contents(letter, &iolab__close__descriptor, arena), arena);
        break;
    default:
        clean(steward, arena);
    }
}

static void *serve(void *argument)
{
    struct steward *steward = argument;
    bool quit = false;

    while (!quit) {
        struct pollfd mail = {steward->tasks.wake.fd, POLLIN, 0};
        struct arena arena = {0};
        struct letter *letter;

        reap_stragglers(steward);
        if (steward->clean_owed && !steward->straggler_count)
            clean(steward, &arena);
        letter = mailbox_take(&steward->tasks);
        if (letter) {
            quit = letter->kind == TASK_QUIT;
            perform(steward, letter, &arena);
            letter_free(letter);
        } else {
            poll(&mail, 1, steward->straggler_count ? STRAGGLER_POLL_MS : -1);
        }
        arena_free(&arena);
    }
    for (size_t i = 0; i < steward->straggler_count; i++)
        if (!steward->stragglers[i].stuck)
            child_await_exit(steward->stragglers[i].pid, NULL);
    return NULL;
}

int steward_start(struct steward *steward, Worker__Site *site, const char *spool, struct error *err)
{
    int code;

    *steward = (struct steward){.site = site, .spool = spool, .clean_owed = true};
    if (mailbox_open(&steward->tasks, err) || mailbox_open(&steward->signals, err) ||
        mailbox_open(&steward->replies, err))
        return -1;
    code = pthread_create(&steward->thread, NULL, serve, steward);
    return code ? fail_code(err, code, "cannot start a thread") : 0;
}

void steward_stop(struct steward *steward)
{
    mailbox_post(&steward->tasks, TASK_QUIT, NULL);
    pthread_join(steward->thread, NULL);
    mailbox_close(&steward->tasks);
    mailbox_close(&steward->signals);
    mailbox_close(&steward->replies);
    arena_free(&steward->site_arena);
}
