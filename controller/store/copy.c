#include "controller/store/copy.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "controller/store/internal.h"

#define MAGIC "SQLite format 3"

/* A table, and those that hang from it. See sql/copy.sql. */
struct part {
    const char *out, *in;
    const struct part *children; /* ends with one that has no statements */
};

#define PART(table, children)                         \
    {                                                 \
        "copy_out_" table, "copy_in_" table, children \
    }

static const struct part of_trial[] = {
    PART("result", NULL),
    PART("phase", NULL),
    PART("sample", NULL),
    PART("stall", NULL),
    PART("histogram", NULL),
    PART("counter", NULL),
    PART("counter_interval", NULL),
    PART("budget", NULL),
    PART("kernel_log", NULL),
    PART("stack", NULL),
    PART("stack_time", NULL),
    PART("stall_state", NULL),
    {0},
};
static const struct part of_case[] = {PART("job", NULL), PART("trial", of_trial), {0}};
static const struct part of_boot[] = {PART("fact", NULL), {0}};
static const struct part of_run[] = {
    PART("counter_name", NULL), PART("source", NULL),      PART("warning", NULL),
    PART("boot", of_boot),      PART("run_case", of_case), {0},
};
static const struct part whole_run = PART("run", of_run);

struct copier {
    struct store *from, *to;
    struct ids runs;
};

static int insert_row(struct store *store, const char *name, int64_t parent, sqlite3_stmt *row,
                      struct error *err)
{
    struct rows insert = store_select(store, name, ARGS(INTEGER(parent)), err);

    for (int i = 1; insert.statement && insert.code == SQLITE_OK && i < sqlite3_column_count(row);
         i++)
        insert.code = sqlite3_bind_value(insert.statement, i + 1, sqlite3_column_value(row, i));
    rows_next(&insert);
    return rows_end(&insert);
}

/* Nothing hangs from these rows, so they need no ids, and go in by one statement. */
static int copy_leaves(const struct copier *copier, const struct part *part, int64_t parent,
                       int64_t new_parent, struct error *err)
{
    struct rows rows = store_select(copier->from, part->out, ARGS(INTEGER(parent)), err);
    int status = store_add_incoming(copier->to, err);

    if (!status && rows_next(&rows)) {
        *copier->to->incoming = (struct incoming){rows.statement, rows.code};
        status = store_execute(copier->to, part->in, ARGS(INTEGER(new_parent)), err);
        rows.code = status ? SQLITE_DONE : copier->to->incoming->code;
    }
    return rows_end(&rows) || status ? -1 : 0;
}

/* Returns the id of the last row that it made, 0 if there was none, or -1. */
static int64_t copy_part(const struct copier *copier, const struct part *part, int64_t parent,
                         int64_t new_parent, struct error *err)
{
    struct rows rows = store_select(copier->from, part->out, ARGS(INTEGER(parent)), err);
    int64_t id = 0;

    while (id >= 0 && rows_next(&rows)) {
        int64_t own = rows_integer(&rows, "id");

        id = insert_row(copier->to, part->in, new_parent, rows.statement, err)
                 ? -1
                 : sqlite3_last_insert_rowid(copier->to->db);
        for (const struct part *child = part->children; id >= 0 && child->in; child++)
            if (child->children ? copy_part(copier, child, own, id, err) < 0
                                : copy_leaves(copier, child, own, id, err))
                id = -1;
    }
    return rows_end(&rows) ? -1 : id;
}

static int copy_chosen(void *context, struct error *err)
{
    const struct copier *copier = context;

    FOR_EACH (id, copier->runs)
        if (copy_part(copier, &whole_run, *id, 0, err) < 0)
            return -1;
    return store_execute(copier->to, "mark_export", NO_ARGS, err);
}

static int copy_pages(const struct copier *copier, struct error *err)
{
    sqlite3_backup *backup = sqlite3_backup_init(copier->to->db, "main", copier->from->db, "main");

    if (backup)
        sqlite3_backup_step(backup, -1);
    if (!backup || sqlite3_backup_finish(backup) != SQLITE_OK)
        return store_failure(copier->to, err);
    if (store_execute(copier->to, "interrupt_copies", NO_ARGS, err))
        return -1;
    return store_execute(copier->to, "mark_export", NO_ARGS, err);
}

/* Copying pages is many times quicker than copying rows, where it comes to the same. */
static int fill_export(void *context, struct error *err)
{
    struct copier *copier = context;
    int64_t is_whole =
        store_integer(copier->from, "is_whole_database", ARGS(INTEGER(copier->runs.count)), err);

    if (is_whole < 0)
        return -1;
    return is_whole ? copy_pages(copier, err)
                    : store_transaction(copier->to, copy_chosen, copier, err);
}

static int check_replaceable(const struct store *source, const char *path, struct error *err)
{
    struct stat about, own;

    if (lstat(path, &about) || (S_ISREG(about.st_mode) && !about.st_size))
        return 0;
    if (!stat(source->path, &own) && own.st_dev == about.st_dev && own.st_ino == about.st_ino)
        return fail(err, "%s is the database that is being read; name another", path);
    if (!S_ISREG(about.st_mode) || !store_is_export(path))
        return fail(err, "%s exists, and is not an earlier export; name another", path);
    return 0;
}

static int publish_export(int fd, const char *path, struct error *err)
{
    size_t size = (size_t)lseek(fd, 0, SEEK_END);
    void *bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    int status;

    if (bytes == MAP_FAILED)
        return fail_code(err, errno, "cannot read back the draft of %s", path);
    status = file_write_output(path, bytes, size, err);
    munmap(bytes, size);
    return status;
}

int copy_export(struct store *store, struct ids runs, const char *path, struct error *err)
{
    struct copier copier = {store, NULL, runs};
    int fd = -1;
    int status = check_replaceable(store, path, err) ||
                 !(copier.to = store_open_nameless(path, &fd, err)) ||
                 store_snapshot(store, fill_export, &copier, err) || publish_export(fd, path, err);

    store_close(copier.to);
    if (fd >= 0)
        close(fd);
    return status ? -1 : 0;
}

bool copy_looks_like_export(const char *bytes, size_t size)
{
    return size >= sizeof MAGIC && !memcmp(bytes, MAGIC, sizeof MAGIC);
}

static int settle_in(struct store *store, int64_t id, const char *lab,
                     const struct arrival *arrival, struct error *err)
{
    struct arena arena = {0};
    const char *ending = arena_printf(&arena, "@%s", lab);
    struct arguments names =
        ARGS(INTEGER(id), TEXT(ending), TEXT(strcmp(lab, arrival->lab) ? ending : ""),
             TEXT(arrival->machine));
    int status =
        store_execute(store, "rename_trial_machines", names, err) ||
        store_execute(store, "rename_boot_machines", names, err) ||
        store_execute(store, "rename_warning_machines", names, err) ||
        store_execute(store, "settle_imported_run",
                      ARGS(INTEGER(id), TEXT(arrival->lab), INTEGER(arrival->machine != NULL),
                           encode_properties(arrival->labels, &arena)),
                      err);

    arena_free(&arena);
    return status ? -1 : 0;
}

static int import_run(const struct copier *copier, const struct rows *run,
                      const struct arrival *arrival, struct error *err)
{
    int64_t id =
        store_integer(copier->to, "find_run_by_uuid", ARGS(TEXT(rows_peek(run, "uuid"))), err);
    bool is_new = !id;
    int64_t ok;

    if (arrival->machine && rows_integer(run, "machines") > 1)
        return fail(err, "a run in it has several machines, and --machine names one; drop it");
    if (is_new)
        id = copy_part(copier, &whole_run, rows_integer(run, "id"), 0, err);
    if (id < 0 || (is_new && settle_in(copier->to, id, rows_peek(run, "lab"), arrival, err)))
        return -1;
    if ((ok = store_integer(copier->to, "count_ok", ARGS(INTEGER(id)), err)) < 0)
        return -1;
    if (ok < rows_integer(run, "ok"))
        return fail(err,
                    "run %lld is here with %lld results, and the file has %lld of it; to take "
                    "those, `iolab delete %lld` first",
                    (long long)id, (long long)ok, (long long)rows_integer(run, "ok"),
                    (long long)id);
    arrival->note(arrival->context, id, is_new);
    return 0;
}

int copy_import(struct store *store, const char *path, const struct arrival *arrival,
                struct error *err)
{
    struct copier copier = {store_open(path, STORE_COPY, err), .to = store};
    int status = -1;

    if (copier.from && store_integer(copier.from, "is_sound", NO_ARGS, err) != 1) {
        error_set(err, ERROR_FAILED, "%s is cut short or damaged; export it again", path);
    } else if (copier.from) {
        struct rows runs = store_select(copier.from, "list_copyable", NO_ARGS, err);

        for (status = 0; !status && rows_next(&runs);)
            status = import_run(&copier, &runs, arrival, err) ? fail_at(err, "%s", path) : 0;
        status = rows_end(&runs) ? -1 : status;
    }
    store_close(copier.from);
    return status;
}
