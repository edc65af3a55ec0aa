#include "controller/store/runs.h"

#include "common/units.h"
#include "controller/store/internal.h"

/* The table's constraints admit no other names. One from a later version counts as `otherwise`. */
#define NAMED(names, text, otherwise)                                \
    (names_find(names, COUNT_OF(names), text) < 0 ? (int)(otherwise) \
                                                  : names_find(names, COUNT_OF(names), text))

int runs_read(struct store *store, int64_t id, bool in_full, struct run *run, struct arena *arena,
              struct error *err)
{
    struct rows rows = store_select(store, "read_run", ARGS(INTEGER(id), INTEGER(in_full)), err);
    bool found = rows_next(&rows);

    if (found)
        *run = (struct run){
            .id = id,
            .number = arena_strdup(arena, decimal(id).text),
            .uuid = rows_text(&rows, "uuid", arena),
            .version = rows_text(&rows, "version", arena),
            .started_at = rows_text(&rows, "started_at", arena),
            .plan = rows_text(&rows, "plan", arena),
            .plan_text = rows_text(&rows, "plan_text", arena),
            .command = rows_text(&rows, "command", arena),
            .plan_key = rows_text(&rows, "plan_key", arena),
            .tool = (enum tool)NAMED(tool_names, rows_peek(&rows, "tool"), TOOL_FIO),
            .status = (enum run_status)NAMED(run_status_names, rows_peek(&rows, "status"),
                                             RUN_INCOMPLETE),
            .schedule = (enum schedule)NAMED(schedule_names, rows_peek(&rows, "schedule"),
                                             SCHEDULE_UNKNOWN),
            .rounds = (unsigned)rows_integer(&rows, "rounds"),
            .seed = (uint64_t)rows_integer(&rows, "seed"),
            .labels = decode_properties(rows_peek(&rows, "labels"), arena),
            .inquiry = decode_inquiry(rows_peek(&rows, "inquiry"), arena),
            .placement = decode_placement(rows_peek(&rows, "setting"), arena),
        };
    if (rows_end(&rows))
        return -1;
    return found ? 0 : fail(err, "there is no run %lld; `iolab runs` lists them", (long long)id);
}

enum trial_status rows_trial_status(const struct rows *rows)
{
    return (enum trial_status)NAMED(trial_status_names, rows_peek(rows, "status"), TRIAL_FAILED);
}

struct job rows_job(const struct rows *rows, struct arena *arena)
{
    return (struct job){
        .name = rows_text(rows, "job", arena),
        .variant = rows_text(rows, "job_variant", arena),
        .levels = decode_properties(rows_peek(rows, "job_levels"), arena),
        .options = decode_properties(rows_peek(rows, "options"), arena),
    };
}

struct run_case rows_case(const struct rows *rows, struct arena *arena)
{
    return (struct run_case){rows_text(rows, "case_key", arena), rows_text(rows, "variant", arena),
                             (uint32_t)rows_integer(rows, "chain"),
                             .levels = decode_properties(rows_peek(rows, "levels"), arena)};
}

int runs_recall(struct store *store, int64_t id, struct run *run, struct arena *arena,
                struct error *err)
{
    struct rows rows;

    if (runs_read(store, id, true, run, arena, err))
        return -1;
    for (rows = store_select(store, "list_jobs", ARGS(INTEGER(id)), err); rows_next(&rows);) {
        struct run_case *which;
        struct job *job;

        if (!rows_integer(&rows, "position") || !run->case_count)
            *ARENA_PUSH(arena, run->cases, run->case_count) = rows_case(&rows, arena);
        which = &run->cases[run->case_count - 1];
        job = ARENA_PUSH(arena, which->jobs, which->job_count);
        *job = rows_job(&rows, arena);
        job->file_stem = rows_text(&rows, "file_stem", arena);
    }
    if (rows_end(&rows))
        return -1;
    for (rows = store_select(store, "list_own_warnings", ARGS(INTEGER(id)), err); rows_next(&rows);)
        *ARENA_PUSH(arena, run->warnings.list, run->warnings.count) =
            rows_text(&rows, "text", arena);
    return rows_end(&rows);
}

static struct mention read_machines(const struct rows *rows, struct arena *arena)
{
    return (struct mention){rows_text(rows, "first_machine", arena),
                            rows_text(rows, "last_machine", arena),
                            (size_t)rows_integer(rows, "machines")};
}

static int list_run(struct store *store, int64_t id, struct run_listing *listing,
                    struct arena *arena, struct error *err)
{
    struct rows rows = store_select(store, "count_trials", ARGS(INTEGER(id)), err);

    if (rows_next(&rows))
        *listing = (struct run_listing){.machines = (size_t)rows_integer(&rows, "machines"),
                                        .trials = (size_t)rows_integer(&rows, "trials"),
                                        .ok = (size_t)rows_integer(&rows, "ok"),
                                        .failed = (size_t)rows_integer(&rows, "failed")};
    return rows_end(&rows) ? -1 : runs_read(store, id, true, &listing->run, arena, err);
}

int runs_describe(struct store *store, struct ids runs, bool with_machines,
                  struct provenance *provenance, struct arena *arena, struct error *err)
{
    struct rows rows;

    *provenance = (struct provenance){0};
    FOR_EACH (id, runs)
        if (list_run(store, *id, ARENA_PUSH(arena, provenance->runs.list, provenance->runs.count),
                     arena, err))
            return -1;
    rows = store_select(store, "describe_machines", ARGS(encode_ids(runs, arena)), err);
    while (with_machines && rows_next(&rows))
        *ARENA_PUSH(arena, provenance->kinds.list, provenance->kinds.count) = (struct machine_kind){
            rows_text(&rows, "arch", arena), rows_text(&rows, "system", arena),
            rows_text(&rows, "cpu", arena), rows_text(&rows, "filesystems", arena),
            read_machines(&rows, arena)};
    return rows_end(&rows);
}

int runs_warnings(struct store *store, struct ids runs, struct warnings *warnings,
                  struct arena *arena, struct error *err)
{
    struct rows rows = store_select(store, "list_warnings", ARGS(encode_ids(runs, arena)), err);

    while (rows_next(&rows))
        *ARENA_PUSH(arena, warnings->list, warnings->count) = (struct warning){
            WARNING_STORED, read_machines(&rows, arena), .text = rows_text(&rows, "text", arena)};
    return rows_end(&rows);
}

int runs_visit_past(struct store *store, int64_t id, struct past_visitor visitor, struct error *err)
{
    struct rows rows = store_select(store, "recall_targets", ARGS(INTEGER(id)), err);

    while (rows_next(&rows))
        visitor.target(
            visitor.context, rows_peek(&rows, "machine"), rows_peek(&rows, "boot_id"),
            rows_peek(&rows, "target"),
            (struct property){rows_peek(&rows, "name"), rows_peek(&rows, "value"), false});
    if (rows_end(&rows))
        return -1;
    for (rows = store_select(store, "list_statuses", ARGS(INTEGER(id)), err); rows_next(&rows);)
        visitor.trial(visitor.context, rows_peek(&rows, "machine"),
                      (struct slot){(uint32_t)rows_integer(&rows, "position"),
                                    (uint32_t)rows_integer(&rows, "round")},
                      rows_trial_status(&rows));
    return rows_end(&rows);
}

int runs_slots(struct store *store, int64_t id, struct slots *slots, struct arena *arena,
               struct error *err)
{
    struct rows rows = store_select(store, "list_slots", ARGS(INTEGER(id)), err);

    for (*slots = (struct slots){0}; rows_next(&rows);)
        *ARENA_PUSH(arena, slots->list, slots->count) = (struct slot){
            (uint32_t)rows_integer(&rows, "position"), (uint32_t)rows_integer(&rows, "round")};
    return rows_end(&rows);
}
