/* Notes about filesystems that no test machine is sure to have. */
#include "tests/unit/unit.h"

#include <string.h>

#include "agent/worker/check/notes.h"
#include "proto/wire.h"

/* Whether a job with one file, on a filesystem of this type, gets a note with these words. */
static bool is_noted(Iolab__Job job, const char *type, const char *words)
{
    struct arena arena = {0};
    Worker__Machine *machine = wire_new(&arena, &worker__machine__descriptor);
    Worker__Target *target = WIRE_ADD(&arena, machine, targets, &worker__target__descriptor);
    struct target_state state = {.mount = {.type = arena_strdup(&arena, type)}};
    struct notes notes = {machine, &state, false, wire_new(&arena, &iolab__opened__descriptor),
                          .arena = &arena};
    struct file *file = &(struct file){.place = {.target = target}};
    struct thread_layout thread = {.files = &file, .file_count = 1};
    Iolab__Case workload = {.n_jobs = 1, .jobs = &(Iolab__Job *){&job}};
    bool found = false;

    target->path = job.name = arena_strdup(&arena, "x");
    notes_of_case(&notes, &(struct layout){.workload = &workload,
                                           .threads = &thread,
                                           .thread_count = 1,
                                           .files = &file,
                                           .file_count = 1});
    for (size_t i = 0; i < notes.opened->n_notes; i++)
        found |= strstr(notes.opened->notes[i], words) != NULL;
    arena_free(&arena);
    return found;
}

TEST(a_cache_that_cannot_be_dropped_is_named)
{
    Iolab__Job job = IOLAB__JOB__INIT;

    assert_true(is_noted(job, "zfs", "reads may come from memory"));
    assert_false(is_noted(job, "ext4", "cannot be dropped"));
    job.invalidate = false;
    assert_false(is_noted(job, "zfs", "cannot be dropped"));
    job.verify = IOLAB__VERIFY__VERIFY_XXHASH;
    assert_true(is_noted(job, "zfs", "verify may check only memory"));
}

RUN_TESTS(cmocka_unit_test(a_cache_that_cannot_be_dropped_is_named))
