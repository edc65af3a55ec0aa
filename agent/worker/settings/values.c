#include "agent/worker/settings/values.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "agent/os/settings.h"
#include "agent/worker/settings/tool.h"
#include "proto/wire.h"

#define VALUE WORKER__UNDO__KIND__VALUE
#define KNOB WORKER__UNDO__KIND__KNOB

/* Setting one file can reset another, or bring it into being, so they are gone over again. */
#define PASSES 3

static bool read_number(const char *text, unsigned long long *number)
{
    char *end;

    errno = 0;
    *number = strtoull(text, &end, text_starts_with(text, "0x") ? 16 : 10);
    return *text >= '0' && *text <= '9' && !*end && !errno;
}

bool value_equal(const char *a, const char *b)
{
    unsigned long long first, second;

    return !strcmp(a, b) || (read_number(a, &first) && read_number(b, &second) && first == second);
}

static char *read_value(const char *state, bool is_knob, const char *path, struct arena *arena,
                        struct error *err)
{
    char *value = is_knob ? tool_run(state, (const char *[]){path, NULL}, arena, err)
                          : os_setting_read(path, arena);

    if (!value && !is_knob)
        error_set(err, errno == ENOENT ? ERROR_ABSENT : ERROR_UNSUPPORTED,
                  "cannot read %s: %s; check that this kernel and device have it", path,
                  strerror(errno));
    if (value && (!text_is_plain(value) || (is_knob && !*value))) {
        error_set(err, ERROR_REFUSED,
                  is_knob ? "%s did not print one line of text; given no argument, it must print "
                            "the knob's value"
                          : "%s is not one line of text, and could not be put back; use a --knob",
                  path);
        return NULL;
    }
    return value;
}

char *values_inspect(const struct assignment *assignment, const char *state, struct arena *arena,
                     struct error *err)
{
    bool is_knob = assignment->kind == SETTING_KNOB;

    if (!is_knob && os_setting_check(assignment->path, err))
        return NULL;
    return read_value(state, is_knob, assignment->path, arena, err);
}

static const char *read_assignment(const struct journal *journal,
                                   const struct assignment *assignment, struct error *err)
{
    return read_value(journal->state, assignment->kind == SETTING_KNOB, assignment->path,
                      journal->arena, err);
}

static bool holds(const struct journal *journal, const struct assignment *assignment)
{
    const char *now = read_assignment(journal, assignment, &(struct error){0});

    return now && value_equal(now, assignment->value);
}

static bool is_of_kind(const struct assignment *assignment, Worker__Undo__Kind kind)
{
    return assignment->group && assignment->kind != SETTING_MKFS &&
           (assignment->kind == SETTING_KNOB) == (kind == KNOB);
}

/* A file that has gone, with its disk or its scheduler, has nothing to put back. */
static bool is_as_found(const struct journal *journal, const Worker__Undo *undo, const char **now)
{
    struct error err = {0};

    *now = undo->old
               ? read_value(journal->state, undo->kind == KNOB, undo->path, journal->arena, &err)
               : NULL;
    return !undo->old || (*now ? value_equal(*now, undo->old) : err.kind == ERROR_ABSENT);
}

static void set_trouble(const struct journal *journal, Worker__Undo *undo, const char *now,
                        const char *why)
{
    bool is_knob = undo->kind == KNOB;

    undo->trouble =
        arena_printf(journal->arena, "%s was %s, and is now %s: %s; set it by hand",
                     is_knob ? undo->name : undo->path, undo->old, now ? now : "unknown", why);
}

/* Returns whether it had to be written. */
static bool put_back_one(const struct journal *journal, Worker__Undo *undo, bool is_last_look)
{
    struct error err = {.text = "it does not take the old value"};
    const char *now;

    if (is_as_found(journal, undo, &now)) {
        undo->trouble = NULL;
        return false;
    }
    if (is_last_look && undo->trouble)
        return false;
    if (!is_last_look && undo->kind == KNOB)
        tool_run(journal->state, (const char *[]){undo->path, undo->old, NULL}, journal->arena,
                 &err);
    else if (!is_last_look && os_setting_put_back(undo->path, undo->old))
        error_set(&err, ERROR_FAILED, "%s", strerror(errno));
    set_trouble(journal, undo, now, err.text);
    return true;
}

int values_put_back(struct journal *journal, const char *group, struct error *err)
{
    Worker__Undo **undos = journal->contents->undos;
    size_t count = journal->contents->n_undos;
    bool wrote = true;

    for (int pass = 0; wrote && pass <= PASSES; pass++) {
        wrote = false;
        for (size_t i = 0; i < count; i++)
            if (text_equal(undos[i]->group, group) &&
                (undos[i]->kind == VALUE || undos[i]->kind == KNOB))
                wrote |=
                    put_back_one(journal, undos[i], pass >= (undos[i]->kind == KNOB ? 1 : PASSES));
    }
    for (size_t i = 0; i < count; i++)
        if (text_equal(undos[i]->group, group) && undos[i]->trouble)
            return fail(err, "cannot put back a setting: %s", undos[i]->trouble);
    return 0;
}

void values_check_rebooted(const struct journal *journal, Worker__Undo *undo)
{
    const char *now;

    undo->trouble = NULL;
    if (!is_as_found(journal, undo, &now))
        set_trouble(journal, undo, now, "the machine rebooted before it was put back");
}

/* Some kernels refuse a choice that they lack, and others ignore it. */
static bool is_lacking(const struct assignment *assignment, struct error *err)
{
    struct text choices = {0};
    bool lacks = assignment->kind != SETTING_KNOB &&
                 os_setting_lacks(assignment->path, assignment->value, &choices);

    if (lacks)
        error_set(err, ERROR_UNSUPPORTED, "this machine has no such choice; it has %s",
                  choices.data);
    text_free(&choices);
    return lacks;
}

static int write_assignment(const struct journal *journal, const struct assignment *assignment,
                            struct error *err)
{
    int code;

    if (assignment->kind == SETTING_KNOB)
        return tool_run(journal->state, (const char *[]){assignment->path, assignment->value, NULL},
                        journal->arena, err)
                   ? 0
                   : -1;
    if (os_setting_check(assignment->path, err))
        return -1;
    if (!os_setting_write(assignment->path, assignment->value))
        return 0;
    code = errno;
    if (!is_lacking(assignment, err))
        error_set(err, ERROR_REFUSED, "the kernel does not take %s in %s: %s; try another value",
                  assignment->value, assignment->path, strerror(code));
    return -1;
}

/* Returns whether it had to be written, or -1. */
static int make_true(const struct journal *journal, const struct assignment *assignment,
                     bool is_last_look, struct error *err)
{
    const char *now = read_assignment(journal, assignment, err);

    if (now && value_equal(now, assignment->value))
        return 0;
    if (now && is_last_look && !is_lacking(assignment, err))
        error_set(err, ERROR_REFUSED, "once set, it reads %s; ask for a value that it keeps", now);
    if (!now && err->kind == ERROR_ABSENT)
        err->kind = ERROR_UNSUPPORTED;
    return !now || is_last_look || write_assignment(journal, assignment, err)
               ? assignment_failed(assignment, err)
               : 1;
}

/* A failure counts only once no other write is left that could change the outcome. */
static int make_group_true(const struct journal *journal, struct assignments own, struct error *err)
{
    int passes = own.list->kind == SETTING_KNOB ? 1 : PASSES;
    bool wrote = true, failed = false;

    for (int pass = 0; wrote && pass <= passes; pass++) {
        wrote = failed = false;
        FOR_EACH (assignment, own) {
            struct error later;
            int status = assignment->value
                             ? make_true(journal, assignment, pass == passes, failed ? &later : err)
                             : 0;

            wrote |= status > 0;
            failed |= status < 0;
        }
    }
    return failed ? -1 : 0;
}

/* Call it while the group is as it was found. */
static int record(struct journal *journal, const struct assignment *assignment,
                  Worker__Undo__Kind kind, struct error *err)
{
    Worker__Undo *undo = journal_find(journal, kind, assignment->path);
    char *old;

    if (undo && undo->rebooted)
        journal_remove(journal, undo);
    if (!undo || undo->rebooted) {
        old = values_inspect(assignment, journal->state, journal->arena, err);
        if (!old && !assignment->value)
            return 0;
        if (!old && !(assignment->comes_later && access(assignment->path, F_OK)))
            return assignment_failed(assignment, err);
        undo = journal_add(journal, kind, assignment->setting->name, assignment->path,
                           assignment->group);
        undo->old = old;
    }
    if (assignment->value && !undo->assigned) {
        WIRE_SET(undo, assigned, true);
        journal->is_saved = false;
    }
    return 0;
}

/* How the entries of a group stand to its assignments. */
struct standing {
    bool has_others;    /* some are not assigned now */
    bool has_leftovers; /* and of those, some were assigned earlier */
    bool lacks_some;    /* some assignments have no entry */
    bool is_given_up;   /* an earlier run could not put it back */
};

static struct standing compare(const struct journal *journal, const char *group,
                               struct assignments own, Worker__Undo__Kind kind)
{
    struct standing standing = {0};

    for (size_t i = 0; i < journal->contents->n_undos; i++) {
        const Worker__Undo *undo = journal->contents->undos[i];
        bool is_other = text_equal(undo->group, group) && !assignments_find(own, undo->path);

        standing.has_others |= is_other;
        standing.has_leftovers |= is_other && undo->assigned;
        standing.is_given_up |= is_other && undo->given_up;
    }
    FOR_EACH (assignment, own) {
        const Worker__Undo *undo = journal_find(journal, kind, assignment->path);

        standing.lacks_some |= assignment->value && (!undo || !undo->assigned || undo->rebooted);
    }
    return standing;
}

static int apply_group(struct journal *journal, const char *group, struct assignments own,
                       Worker__Undo__Kind kind, struct error *err)
{
    struct standing standing = compare(journal, group, own, kind);
    bool is_kept = !standing.has_leftovers && !standing.lacks_some;

    if (!own.count && standing.is_given_up)
        return 0;
    if (own.count && journal_lock(journal, group, err))
        return assignment_failed(own.list, err);
    FOR_EACH (assignment, own)
        is_kept = is_kept && (!assignment->value || holds(journal, assignment));
    if (is_kept)
        return 0;
    if ((standing.has_others || standing.lacks_some) && values_put_back(journal, group, err))
        return -1;
    if (standing.lacks_some)
        FOR_EACH (assignment, own)
            if (record(journal, assignment, kind, err))
                return -1;
    return journal_save(journal, err) || (own.count && make_group_true(journal, own, err)) ? -1 : 0;
}

static void add_group(struct words *groups, const char *group, struct arena *arena)
{
    if (group && names_find(groups->list, groups->count, group) < 0)
        *ARENA_PUSH(arena, groups->list, groups->count) = group;
}

int values_apply(struct journal *journal, struct assignments assignments, Worker__Undo__Kind kind,
                 struct error *err)
{
    struct arena *arena = journal->arena;
    struct words groups = {0};

    for (size_t i = 0; i < journal->contents->n_undos; i++)
        if (journal->contents->undos[i]->kind == kind)
            add_group(&groups, journal->contents->undos[i]->group, arena);
    FOR_EACH (assignment, assignments)
        if (is_of_kind(assignment, kind))
            add_group(&groups, assignment->group, arena);
    FOR_EACH (group, groups) {
        struct assignments own = {0};

        FOR_EACH (assignment, assignments)
            if (text_equal(assignment->group, *group))
                *ARENA_PUSH(arena, own.list, own.count) = *assignment;
        if (apply_group(journal, *group, own, kind, err))
            return -1;
    }
    return 0;
}

int values_confirm(const struct journal *journal, struct assignments assignments, struct error *err)
{
    FOR_EACH (assignment, assignments)
        if (assignment->value && (is_of_kind(assignment, VALUE) || is_of_kind(assignment, KNOB)) &&
            !holds(journal, assignment))
            return busy(err, "%s was changed from %s while it ran; leave it alone during a run",
                        assignment->setting->name, assignment->setting->value);
    return 0;
}
