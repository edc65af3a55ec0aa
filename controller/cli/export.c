#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/files.h"
#include "common/units.h"
#include "controller/cli/command.h"
#include "controller/cli/study.h"
#include "controller/exchange/fio/export.h"
#include "controller/output/text/console.h"
#include "controller/store/copy.h"
#include "controller/store/details.h"

#define MOST_BYTES_LOOKED_AT (64 * MIB)

/* One operation of one job in a trial. */
struct share {
    int64_t trial_id;
    const struct batch *batch;
    size_t place;
};

struct shares {
    struct share *list;
    size_t count;
};

static int by_trial(const void *a, const void *b)
{
    const struct share *first = a, *second = b;

    return first->trial_id != second->trial_id ? COMPARE(first->trial_id, second->trial_id)
                                               : COMPARE(first->batch, second->batch);
}

static int write_json(const char *path, const char *text, struct error *err)
{
    struct text old = {0};
    bool is_missing = file_read(path, MOST_BYTES_LOOKED_AT, &old) && errno == ENOENT;
    int status =
        is_missing || fio_export_is_ours(text_string(&old))
            ? file_write_output(path, text, strlen(text), err)
            : fail(err, "%s exists, and iolab did not write it; choose another directory", path);

    text_free(&old);
    return status;
}

static int write_trial(struct study *study, struct shares own, const char *directory,
                       struct error *err)
{
    int64_t time = details_trial_time(study->store, own.list->trial_id, err);
    struct fio_export *document = fio_export_begin(own.list->batch, (double)MAX(time, 0));
    char *path = xprintf("%s/run-%" PRId64 "-trial-%" PRId64 ".json", directory,
                         own.list->batch->run->id, own.list->trial_id),
         *text;
    int found = time < 0 ? -1 : 0;

    FOR_EACH (part, own) {
        struct histogram *latencies = xcalloc(1, sizeof *latencies);

        found = found < 0 ? -1
                          : details_add_histogram(study->store, part->batch, part->place, false,
                                                  latencies, err);
        fio_export_add(document, &study->question.dataset, part->batch, part->place,
                       found > 0 ? latencies : NULL);
        free(latencies);
    }
    text = fio_export_finish(document);
    found = found < 0 ? -1 : write_json(path, text, err);
    free(text);
    free(path);
    return found;
}

static int write_trials(struct study *study, const char *directory, struct error *err)
{
    struct dataset *dataset = &study->question.dataset;
    struct shares all = {0};
    size_t count = 0;

    fio_export_request(dataset);
    if (study_gather(study, false, err))
        return -1;
    FOR_EACH (batch, *dataset)
        for (size_t t = 0; t < batch->count && !batch_is_program(batch); t++)
            *ARENA_PUSH(&dataset->arena, all.list, all.count) =
                (struct share){batch->trials[t].id, batch, t};
    if (!all.count)
        return fail(err, "no trial has a result that fio's JSON can hold; for a program's, use "
                         "`iolab show --format csv`");
    if (mkdir(directory, 0777) && errno != EEXIST)
        return fail_code(err, errno, "cannot make the directory %s", directory);
    SORT(all, by_trial);
    for (size_t first = 0, end = 0; first < all.count; first = end, count++) {
        while (end < all.count && all.list[end].trial_id == all.list[first].trial_id)
            end++;
        if (write_trial(study, (struct shares){all.list + first, end - first}, directory, err))
            return -1;
    }
    console_say("Wrote %zu trial%s to %s, in a file each.", count, plural(count), directory);
    return EXIT_DONE;
}

static int write_export(struct invocation *call, struct store *store, struct ids runs,
                        struct error *err)
{
    const char *path =
        invocation_output(call, call->has_own_format ? "results" : "runs.iolab", err);
    struct study study = {0};
    int status;

    if (invocation_value(call, "format") && !call->has_own_format)
        return fail(err,
                    "export has only --format fio; for JSON or CSV, use `iolab show --format`");
    if (path && call->has_own_format) {
        status = study_begin(&study, call, store, runs, err) ? -1 : write_trials(&study, path, err);
        study_end(&study);
        return status;
    }
    if (!path || copy_export(store, runs, path, err))
        return -1;
    console_say("Wrote %zu run%s to %s.", runs.count, plural(runs.count), path);
    return EXIT_DONE;
}

const struct command export_command = {
    .name = "export",
    .settings = "db o output format",
    .own_format = "fio",
    .most_operands = SIZE_MAX,
    .with_runs = write_export,
};
