/*
 * Any request leaves an agent's session sound. Any case that passes its checks has files within
 * the target, and operations within those files. Nothing is written.
 */
#include "tests/fuzz/fuzz.h"

#include <string.h>
#include <unistd.h>

#include "agent/server/session.h"
#include "agent/worker/check/check.h"
#include "agent/worker/files/targets.h"
#include "agent/worker/load/offsets.h"
#include "proto/job_rules.h"

#define MOST_FILES 32
#define REQUESTS 100
#define RUN "00000000-0000-0000-0000-000000000000"

static uint64_t nothing_left(void *context, const struct file *file)
{
    (void)context, (void)file;
    return 0;
}

static void walk(const Iolab__Job *job, const struct thread_layout *thread, struct arena *arena)
{
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        struct offsets_setup setup = {job, direction, thread->extents, thread->file_count, 1};
        struct offsets *offsets = job_transfers(job, direction) ? offsets_new(&setup, arena) : NULL;
        struct request request;

        for (int i = 0; offsets && i < REQUESTS; i++) {
            const struct engine_file *file;

            offsets_next(offsets, ANY_FILE, &request);
            file = &thread->extents[request.file];
            REQUIRE(request.length && request.length <= job_all_block_sizes(job).most &&
                        request.offset >= file->offset &&
                        request.offset + request.length <= file->offset + file->length,
                    file->path);
        }
    }
}

static void examine(const Iolab__Case *workload, struct arena *arena)
{
    Worker__Machine *machine = wire_new(arena, &worker__machine__descriptor);
    Worker__Target *target = WIRE_ADD(arena, machine, targets, &worker__target__descriptor);
    struct policy policy = {arena, arena, machine, NULL};
    struct layout layout;
    struct error err;
    char here[4096];
    uint64_t files = 0;

    target->name = target->path = target->given = getcwd(here, sizeof here);
    target->mount_point = arena_strdup(arena, "/");
    target_pin(target, arena);
    machine->scratch_name = arena_strdup(arena, "scratch");
    machine->ledger = arena_strdup(arena, "ledger");
    if (case_validate(workload, &err))
        return;
    for (size_t i = 0; i < workload->n_jobs; i++)
        files += workload->jobs[i]->numjobs * job_file_count(workload->jobs[i]);
    if (files <= MOST_FILES &&
        !layout_build(&layout, &policy, workload, nothing_left, NULL, &err)) {
        (void)check_layout(&layout, false, &err);
        for (size_t i = 0; i < layout.file_count; i++)
            REQUIRE(text_starts_with(layout.files[i]->path, here) &&
                        !strstr(layout.files[i]->path, "/../"),
                    layout.files[i]->path);
        for (size_t i = 0; i < layout.thread_count; i++)
            walk(workload->jobs[layout.threads[i].job_index], &layout.threads[i], arena);
    }
    for (const struct folder *folder = policy.folders; folder; folder = folder->next)
        close(folder->fd);
}

/* It comes to an idle agent, and twice to one that holds a run. Replies go to no socket. */
static void answer(const Iolab__Request *request)
{
    Iolab__Request opening = IOLAB__REQUEST__INIT;
    Iolab__Welcome welcome = IOLAB__WELCOME__INIT;
    Iolab__Open open = IOLAB__OPEN__INIT;
    struct task_thread task_thread = {0};
    struct session session = {
        .transport = &(struct transport){0}, .task_thread = &task_thread, .welcome = &welcome};
    struct peer peer = {.route_size = 1};
    struct error err;

    REQUIRE(!message_queue_open(&task_thread.tasks, &err) &&
                !message_queue_open(&task_thread.signals, &err),
            err.text);
    open.run = (char[]){RUN};
    opening.open = &open;
    session_answer(&session, &peer, request);
    session_answer(&session, &peer, &opening);
    session_answer(&session, &peer, request);
    session_answer(&session, &peer, request);
    session_end(&session);
    message_queue_close(&task_thread.tasks);
    message_queue_close(&task_thread.signals);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    const Iolab__Request *request = wire_unpack(&arena, &iolab__request__descriptor, data, size);

    answer(request);
    if (request && request->prepare)
        examine(request->prepare->workload, &arena);
    arena_free(&arena);
    return 0;
}
