#include "agent/server/tasks.h"

#include <poll.h>
#include <stdio.h>

#include "agent/os/os.h"
#include "agent/server/spool.h"

static void post_result(void *context, Iolab__Result *result)
{
    struct task_thread *thread = context;
    Iolab__Reply reply = IOLAB__REPLY__INIT;

    reply.result = result;
    message_queue_push(&thread->replies, 0, &reply.base);
}

static void open_run(struct task_thread *thread, Iolab__Open *open, struct arena *arena)
{
    Iolab__Refusal refusal = IOLAB__REFUSAL__INIT;
    Iolab__Reply reply = IOLAB__REPLY__INIT;
    struct error err;

    spool_each(thread->spool, open->run, post_result, thread);
    reply.opened = supervisor_check_run(&thread->supervisor, open, arena, &err);
    if (!reply.opened) {
        WIRE_SET(&refusal, reason, IOLAB__REFUSAL__REASON__BROKEN);
        refusal.message = err.text;
        reply.refusal = &refusal;
    }
    message_queue_push(&thread->replies, 0, &reply.base);
}

static void run_trial(struct task_thread *thread, Iolab__Prepare *prepare, struct arena *arena)
{
    struct trial_setup setup = {prepare, &thread->signals, &thread->replies};
    Iolab__Result *result = spool_get(thread->spool, prepare->id, arena);
    bool worth_keeping = false;
    struct error err;

    if (result) {
        post_result(thread, result);
        return;
    }
    if (wire_check_known(&prepare->base, &err) ||
        supervisor_check_ready(&thread->supervisor, &err) ||
        spool_check_room(thread->spool, &err)) {
        result = wire_failure(&err, arena);
    } else {
        result = supervisor_run_trial(&thread->supervisor, &setup, arena);
        worth_keeping = result->status != IOLAB__STATUS__STATUS_CANCELLED && !result->transient;
    }
    result->id = prepare->id;
    result->boot_id = os_boot_id(arena);
    result->facts_digest = prepare->facts_digest;
    /* If it cannot be spooled it is still sent, since it may well arrive. */
    if (worth_keeping && spool_put(thread->spool, result, &err))
        fprintf(stderr, "iolab-agent: %s; the result is sent but not kept\n", err.text);
    post_result(thread, result);
}

static void tell_of_unrestored(struct task_thread *thread)
{
    Iolab__Welcome welcome = IOLAB__WELCOME__INIT;
    Iolab__Reply reply = IOLAB__REPLY__INIT;

    welcome.unrestored = (char **)thread->supervisor.unrestored.list;
    welcome.n_unrestored = thread->supervisor.unrestored.count;
    reply.welcome = &welcome;
    if (thread->supervisor.has_news)
        message_queue_push(&thread->replies, 0, &reply.base);
    thread->supervisor.has_news = false;
}

static void close_run(struct task_thread *thread, const Iolab__Close *close, struct arena *arena)
{
    Iolab__Closed closed = IOLAB__CLOSED__INIT;
    Iolab__Reply reply = IOLAB__REPLY__INIT;

    closed.run = close->run;
    closed.error = supervisor_clean(&thread->supervisor, arena);
    closed.unrestored = (char **)thread->supervisor.unrestored.list;
    closed.n_unrestored = thread->supervisor.unrestored.count;
    reply.closed = &closed;
    tell_of_unrestored(thread);
    message_queue_push(&thread->replies, 0, &reply.base);
}

/* The main thread has unpacked each of these once already, so none can fail to. */
static void perform(struct task_thread *thread, const struct queued_message *queued,
                    struct arena *arena)
{
    struct error err;

    switch (queued->kind) {
    case TASK_OPEN:
        open_run(thread, queued_message_unpack(queued, &iolab__open__descriptor, arena), arena);
        break;
    case TASK_TRIAL:
        run_trial(thread, queued_message_unpack(queued, &iolab__prepare__descriptor, arena), arena);
        break;
    case TASK_ACKNOWLEDGE:
        if (spool_remove(thread->spool,
                         queued_message_unpack(queued, &iolab__trial_id__descriptor, arena), &err))
            fprintf(stderr, "iolab-agent: %s\n", err.text);
        break;
    case TASK_CLOSE:
        close_run(thread, queued_message_unpack(queued, &iolab__close__descriptor, arena), arena);
        break;
    default:
        supervisor_clean(&thread->supervisor, arena);
    }
}

static void *serve(void *argument)
{
    struct task_thread *thread = argument;
    bool quit = false;

    while (!quit) {
        int timeout = supervisor_poll(&thread->supervisor);
        struct queued_message *queued = message_queue_pop(&thread->tasks);
        struct arena arena = {0};

        tell_of_unrestored(thread);
        if (queued) {
            quit = queued->kind == TASK_QUIT;
            perform(thread, queued, &arena);
            queued_message_free(queued);
        } else {
            poll(&(struct pollfd){thread->tasks.wake.fd, POLLIN, 0}, 1, timeout);
        }
        arena_free(&arena);
    }
    supervisor_end(&thread->supervisor);
    return NULL;
}

int task_thread_start(struct task_thread *thread, Worker__Machine *machine, const char *spool,
                      struct error *err)
{
    int code;

    *thread = (struct task_thread){.spool = spool, .supervisor = {machine, .needs_cleaning = true}};
    if (message_queue_open(&thread->tasks, err) || message_queue_open(&thread->signals, err) ||
        message_queue_open(&thread->replies, err))
        return -1;
    code = pthread_create(&thread->id, NULL, serve, thread);
    return code ? fail_code(err, code, "cannot start a thread") : 0;
}

void task_thread_stop(struct task_thread *thread)
{
    message_queue_push(&thread->tasks, TASK_QUIT, NULL);
    pthread_join(thread->id, NULL);
    message_queue_close(&thread->tasks);
    message_queue_close(&thread->signals);
    message_queue_close(&thread->replies);
}
