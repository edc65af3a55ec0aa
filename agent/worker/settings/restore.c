#include "agent/worker/settings/restore.h"

#include <unistd.h>

#include "agent/worker/settings/cgroup.h"
#include "agent/worker/settings/filesystems.h"
#include "agent/worker/settings/values.h"
#include "proto/wire.h"

/* The reverse of the order in which they are set. */
static const Worker__Undo__Kind order[] = {
    WORKER__UNDO__KIND__VALUE,      WORKER__UNDO__KIND__CGROUP, WORKER__UNDO__KIND__CONTROLLER,
    WORKER__UNDO__KIND__FILESYSTEM, WORKER__UNDO__KIND__KNOB,
};

/* A filesystem may hold the files that its run's next trial is to read. */
static bool is_wanted(const Worker__Undo *undo)
{
    return undo->group && undo->kind != WORKER__UNDO__KIND__FILESYSTEM &&
           journal_is_wanted(undo->group);
}

bool restore_is_wanted(const char *state)
{
    struct arena arena = {0};
    struct journal journal;
    bool wanted = false;

    if (!journal_load(&journal, state, &arena, &(struct error){0}))
        for (size_t i = 0; i < journal.contents->n_undos; i++)
            wanted |= is_wanted(journal.contents->undos[i]);
    arena_free(&arena);
    return wanted;
}

/* A reboot has undone all but a knob. What has been set since then is left alone. */
static void undo_one(struct journal *journal, Worker__Undo *undo, struct words *done)
{
    struct error err;
    int status = 0;

    if (undo->rebooted && undo->kind == WORKER__UNDO__KIND__KNOB) {
        values_check_rebooted(journal, undo);
        return;
    }
    if (undo->rebooted) {
        if (undo->kind == WORKER__UNDO__KIND__FILESYSTEM)
            rmdir(undo->path);
    } else if (undo->kind == WORKER__UNDO__KIND__VALUE || undo->kind == WORKER__UNDO__KIND__KNOB) {
        if (names_find(done->list, done->count, undo->group) < 0) {
            *ARENA_PUSH(journal->arena, done->list, done->count) = undo->group;
            (void)values_put_back(journal, undo->group, &err); /* each entry gets its trouble */
        }
        return;
    } else {
        status = undo->kind == WORKER__UNDO__KIND__FILESYSTEM
                     ? filesystem_undo(undo, &err)
                     : cgroup_undo(undo, journal->arena, &err);
    }
    undo->trouble = status ? arena_strdup(journal->arena, err.text) : NULL;
}

/* Writing one file of a group again could disturb the others, so a group leaves only as a whole. */
static bool must_stay(const struct journal *journal, const Worker__Undo *undo)
{
    for (size_t i = 0; undo->group && i < journal->contents->n_undos; i++)
        if (journal->contents->undos[i]->trouble &&
            text_equal(journal->contents->undos[i]->group, undo->group))
            return true;
    return undo->trouble != NULL;
}

/* Returns those that it has tried. */
static Worker__Journal undo_all(struct journal *journal, Worker__Restore how)
{
    Worker__Journal tried = WORKER__JOURNAL__INIT;
    struct words done = {0};

    for (size_t k = 0; k < COUNT_OF(order); k++) {
        for (size_t i = 0; i < journal->contents->n_undos; i++) {
            Worker__Undo *undo = journal->contents->undos[i];

            if (undo->kind == order[k] &&
                (how != WORKER__RESTORE__RESTORE_WANTED || is_wanted(undo)))
                *ARENA_PUSH(journal->arena, tried.undos, tried.n_undos) = undo;
        }
    }
    for (size_t i = 0; i < tried.n_undos; i++)
        undo_one(journal, tried.undos[i], &done);
    return tried;
}

struct words restore_settings(const char *state, Worker__Restore how, struct arena *arena)
{
    struct words troubles = {0};
    struct journal journal;
    Worker__Journal tried;
    struct error err;

    if (journal_load(&journal, state, arena, &err)) {
        *ARENA_PUSH(arena, troubles.list, troubles.count) = arena_strdup(arena, err.text);
        return troubles;
    }
    tried = undo_all(&journal, how);
    for (size_t i = 0; i < tried.n_undos; i++) {
        Worker__Undo *undo = tried.undos[i];

        if (must_stay(&journal, undo) && how != WORKER__RESTORE__RESTORE_WANTED) {
            journal.is_saved &= undo->given_up;
            WIRE_SET(undo, given_up, true);
        } else if (!must_stay(&journal, undo) && how != WORKER__RESTORE__RESTORE_FOR_NOW) {
            journal_remove(&journal, undo);
        }
    }
    for (size_t i = 0; i < journal.contents->n_undos; i++)
        if (journal.contents->undos[i]->trouble)
            *ARENA_PUSH(arena, troubles.list, troubles.count) = journal.contents->undos[i]->trouble;
    if (journal_release(&journal, &err))
        *ARENA_PUSH(arena, troubles.list, troubles.count) = arena_strdup(arena, err.text);
    return troubles;
}
