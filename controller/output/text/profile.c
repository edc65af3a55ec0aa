#include "controller/output/text/profile.h"

#include <string.h>

#include "common/units.h"
#include "controller/output/text/causes.h"

#define MOST_FUNCTIONS 24 /* over all workloads, though each gets a few */
#define FEWEST_FUNCTIONS 5
#define TRIFLE 0.005

static const char *name_workload(const struct workloads *all, const struct workload *workload,
                                 struct arena *arena)
{
    const struct batch *batch = workload->batch;
    struct text out = {0};

    if (all->list->batch->run != all->list[all->count - 1].batch->run)
        text_printf(&out, "run %s", batch->run->number);
    text_join(&out, " ", batch->job->name);
    if (*batch->job->variant)
        text_join(&out, " ", batch->job->variant);
    return text_finish(&out, arena);
}

static const char *spell_budget(const struct workloads *all, const struct workload *workload,
                                struct arena *arena)
{
    struct text parts = {0};

    for (enum part part = 0; part < PARTS; part++)
        if (workload->parts_ns[part] >= TRIFLE * workload->total_ns)
            text_join(&parts, ", ",
                      arena_printf(arena, "%.0f%% %s",
                                   100 * workload->parts_ns[part] / workload->total_ns,
                                   part_words[part]));
    return arena_printf(
        arena, "%s: an operation takes %s of a thread's time: %s.%s",
        name_workload(all, workload, arena),
        format_duration(workload->total_ns / workload->ops).text, text_finish(&parts, arena),
        workload->lost_samples > 0
            ? arena_printf(arena, " Its stacks rest on %.0f samples, and %.0f more were lost.",
                           workload->samples, workload->lost_samples)
            : "");
}

static void put_function(void (*put)(struct table *, struct cells), struct table *table,
                         const struct workload *workload, const struct function_time *function)
{
    const struct batch *batch = workload->batch;

    put(table,
        CELLS(
            cell_datum("run_id", NULL, INTEGER(batch->run->id)),
            cell_text("job", NULL, batch->job->name),
            cell_text("variant", NULL, batch->job->variant),
            cell_text("function", "function", function->name),
            cell_flag("is_helpers", function->is_helpers),
            cell_text(NULL, "thread", function->is_helpers ? "helper" : NULL),
            cell_number("share", "itself", function->self_ns / workload->total_ns, UNIT_SHARE),
            cell_number(NULL, "an operation", function->self_ns / workload->ops, UNIT_NS),
            cell_number(NULL, "with callees", function->total_ns / workload->total_ns, UNIT_SHARE),
            cell_text(NULL, "mostly", state_words[states_longest(function->own_ns)]),
            cell_whole("ops", NULL, workload->ops, UNIT_COUNT),
            cell_whole("lost_samples", NULL, workload->lost_samples, UNIT_COUNT),
            cell_whole("self_ns", NULL, function->self_ns, UNIT_NS),
            cell_whole("total_ns", NULL, function->total_ns, UNIT_NS),
            cell_whole("running_ns", NULL, function->own_ns[THREAD_RUNNING], UNIT_NS),
            cell_whole("runnable_ns", NULL, function->own_ns[THREAD_RUNNABLE], UNIT_NS),
            cell_whole("blocked_ns", NULL, function->own_ns[THREAD_BLOCKED], UNIT_NS)));
}

static void print_for_people(const struct format *format, const struct workloads *workloads)
{
    size_t most = MAX(MOST_FUNCTIONS / MAX(workloads->count, 2), FEWEST_FUNCTIONS);
    struct arena arena = {0};

    FOR_EACH (workload, *workloads) {
        struct table table = {format, .spaced = format->is_markdown};

        prose_paragraph(
            format, workload > workloads->list && (workload[-1].times.count || format->is_markdown),
            spell_budget(workloads, workload, &arena));
        for (size_t i = 0; i < MIN(workload->functions.count, most); i++)
            if (workload->functions.list[i].self_ns >= TRIFLE * workload->total_ns)
                put_function(table_add, &table, workload, &workload->functions.list[i]);
        table_end(&table);
    }
    arena_free(&arena);
}

void profile_print(const struct format *format, const struct workloads *workloads)
{
    struct table table = {.format = format};

    if (format->for_people) {
        print_for_people(format, workloads);
        return;
    }
    put_function(table_head, &table, &(struct workload){.batch = &blank_batch},
                 &(struct function_time){0});
    FOR_EACH (workload, *workloads)
        FOR_EACH (function, workload->functions)
            put_function(table_add, &table, workload, function);
    table_end(&table);
}

void profile_print_folded(const struct workloads *workloads)
{
    struct arena arena = {0};

    FOR_EACH (workload, *workloads) {
        char *root = arena_strdup(
            &arena, workloads->count > 1 ? name_workload(workloads, workload, &arena) : "");
        double *sums = xcalloc(workloads->profile->stacks.count + 1, sizeof *sums);

        for (char *mark = root; (mark = strchr(mark, ';'));)
            *mark = ',';
        FOR_EACH (time, workload->times)
            sums[time->stack] += time->duration_ns;
        for (size_t i = 0; i < workloads->profile->stacks.count; i++)
            if (sums[i] > 0)
                prose_line(default_format, "%s%s%s %.0f", root, *root ? ";" : "",
                           workloads->profile->stacks.list[i].text, sums[i]);
        free(sums);
    }
    arena_free(&arena);
}
