#include "controller/output/text/summary.h"

#include <stdio.h>
#include <string.h>

#include "common/units.h"
#include "controller/output/text/findings.h"
#include "controller/output/text/headlines.h"
#include "controller/output/text/sentences.h"
#include "proto/bounds.h"

#define MOST_STALLS_IN_SUMMARY 12
#define MOST_LISTED 6

/* "Run 3 of disk-survey, DATE, LABELS: complete, 6 of 6 trials ok." */
static void say_run(const struct format *format, const struct run *run, size_t ok, size_t trials,
                    struct showing showing)
{
    struct arena arena = {0};
    const char *which =
        showing.where.count
            ? arena_printf(&arena, ". Showing only %s:", spell_list(showing.where, ", ", &arena))
            : ",";

    prose_paragraph(
        format, showing.spaced,
        arena_printf(&arena, "Run %s of %s, %.10s %.5s UTC%s%s: %s%s %zu of %zu trials ok.",
                     run->number, run->plan, run->started_at,
                     run->started_at + strnlen(run->started_at, strlen("2000-01-01T")),
                     run->labels.count ? ", " : "", properties_spell(run->labels, &arena),
                     run_status_names[run->status], which, ok, trials));
    arena_free(&arena);
}

static const char *spell_under(struct differences under, struct arena *arena)
{
    struct properties facts = {0};

    for (size_t i = 0; i < MIN(under.count, 2); i++)
        properties_set(&facts, under.list[i].name,
                       spell_values(&under.list[i], under.list[i].after, arena), arena);
    return properties_spell(facts, arena);
}

#define WHICH_CELLS(figures, batch, arena)                                                         \
    cell_if_varied(cell_text(NULL, "job", (batch)->job->name)), cell_levels((batch)->job->levels), \
        cell_if_varied(cell_text(NULL, (figures)->machines ? NULL : "machine", (batch)->machine)), \
        cell_text(NULL, "under", spell_under((figures)->under, arena))

static void print_programs(const struct format *format, struct figures_list all)
{
    struct table table = {format, .spaced = true, .expendable = "CPU n"};

    FOR_EACH (one, all) {
        if (!batch_is_program(one->batches.list[0]))
            continue;
        struct cells row =
            CELLS(WHICH_CELLS(one, one->batches.list[0], &table.arena),
                  cell_datum(NULL, one->machines ? "machines" : NULL, INTEGER(one->machines)),
                  cell_datum(NULL, "n", INTEGER(one->trials)),
                  cell_number(NULL, "duration", one->duration_ns, UNIT_NS),
                  cell_number(NULL, "sd", one->spread, UNIT_SPREAD),
                  cell_number(NULL, "CPU", one->cpu_ns_per_op, UNIT_NS));
        struct cell *cells = NULL;
        size_t count = 0;

        FOR_EACH (cell, row)
            *ARENA_PUSH(&table.arena, cells, count) = *cell;
        FOR_EACH (capture, one->captures)
            *ARENA_PUSH(&table.arena, cells, count) =
                cell_number(NULL, capture->metric->name, capture->value, unit_of(capture->metric));
        table_add(&table, (struct cells){cells, count});
    }
    table_end(&table);
}

static void print_figures(const struct format *format, struct figures_list all)
{
    struct table table = {format, .spaced = true, .expendable = "max CPU/op p50 IOPS n p99"};

    FOR_EACH (one, all)
        if (!batch_is_program(one->batches.list[0]))
            table_add(
                &table,
                CELLS(WHICH_CELLS(one, one->batches.list[0], &table.arena),
                      cell_text(NULL, "op", one->batches.list[0]->operation->name),
                      cell_datum(NULL, one->machines ? "machines" : NULL, INTEGER(one->machines)),
                      cell_datum(NULL, "n", INTEGER(one->trials)),
                      cell_number(NULL, one->extra ? one->extra->name : NULL, one->extra_value,
                                  one->extra ? unit_of(one->extra) : UNIT_PLAIN),
                      cell_number(NULL, "throughput", one->bytes_per_s, UNIT_BYTES_PER_S),
                      cell_number(NULL, "sd", one->spread, UNIT_SPREAD),
                      cell_number(NULL, "IOPS", one->iops, UNIT_COUNT),
                      cell_number(NULL, "p50", one->lat_p50_ns, UNIT_NS),
                      cell_number(NULL, "p99", one->lat_p99_ns, UNIT_NS),
                      cell_number(NULL, "max", one->lat_max_ns, UNIT_NS),
                      cell_number(NULL, "CPU/op", one->cpu_ns_per_op, UNIT_NS)));
    table_end(&table);
    print_programs(format, all);
}

/* Phases belong to a job, so its first operation stands for it. */
static void print_phases(const struct format *format, struct figures_list all)
{
    struct table table = {format, .spaced = true, .expendable = "open allocate ramp run"};
    struct map told = {0};

    prose_line(format, "\nPhases:");
    FOR_EACH (one, all) {
        const struct batch *batch = one->batches.list[0];
        struct cell *cells = NULL;
        size_t count = 0;

        if (!map_add(&told,
                     TUPLE(decimal(batch->case_id).text, batch->job->name,
                           decimal(batch->period.id).text),
                     &table.arena))
            continue;
        const struct cell which[] = {WHICH_CELLS(one, batch, &table.arena)};

        for (size_t i = 0; i < COUNT_OF(which); i++)
            *ARENA_PUSH(&table.arena, cells, count) = which[i];
        for (enum phase phase = 0; phase < PHASES; phase++)
            *ARENA_PUSH(&table.arena, cells, count) =
                cell_number(NULL, phase_name(phase), one->phases[phase], UNIT_NS);
        table_add(&table, (struct cells){cells, count});
    }
    table_end(&table);
}

static void put_stall(void (*put)(struct table *, struct cells), struct table *table,
                      const struct stall *stall)
{
    put(table,
        CELLS(cell_if_varied(cell_datum("run_id", "run", INTEGER(stall->run_id))),
              cell_datum("trial_id", NULL, INTEGER(stall->trial_id)),
              cell_text("machine", NULL, stall->machine),
              cell_if_varied(cell_text("job", "job", stall->job.name)),
              cell_text("variant", NULL, stall->job.variant), cell_levels(stall->job.levels),
              cell_if_varied(cell_text(NULL, "machine", stall->machine)),
              cell_datum("round", "round", INTEGER(stall->round)),
              cell_in(UNIT_NS, cell_datum("start_ns", "start", INTEGER(stall->start_ns))),
              cell_in(UNIT_NS, cell_datum("duration_ns", "length", INTEGER(stall->duration_ns))),
              cell_text("cause", "likely cause", stall->cause),
              cell_in(UNIT_NS, cell_datum("period_ns", "recurs every",
                                          stall->period_ns ? INTEGER(stall->period_ns) : NO_DATUM)),
              cell_text("state", NULL, stall->state), cell_text("stack", NULL, stall->stack),
              cell_text(NULL, "its thread was", headlines_spell_doing(stall, &table->arena))));
}

void summary_print_stalls(const struct format *format, struct stalls stalls, size_t most,
                          bool has_imports)
{
    struct table table = {format, .spaced = true};

    if (stalls.count)
        prose_line(format, "%zu stall%s, %s in all%s", stalls.count, plural(stalls.count),
                   format_duration(stalls.total_ns).text,
                   stalls.count > most ? "; `iolab stalls` lists them." : ":");
    else
        prose_line(format, has_imports
                               ? "No stalls are recorded; imported results have none to show."
                               : "No stalls.");
    put_stall(table_head, &table, &(struct stall){0});
    for (size_t i = 0; stalls.count <= most && i < stalls.count; i++)
        put_stall(table_add, &table, &stalls.list[i]);
    table_end(&table);
}

static void say_trouble(const struct format *format, const struct trouble *trouble)
{
    struct arena arena = {0};
    struct text line = {0};

    text_printf(&line, "%zu trial%s %s on %s", trouble->trials, plural(trouble->trials),
                trial_status_names[trouble->ending.status],
                spell_mention(trouble->machines, &arena));
    if (trouble->variant && *trouble->variant)
        text_printf(&line, " (%s)", trouble->variant);
    if (trouble->ending.error && *trouble->ending.error)
        text_printf(&line, ": %s", trouble->ending.error);
    prose_paragraph(format, true, text_finish(&line, &arena));
    arena_free(&arena);
}

void summary_print(const struct format *format, const struct run *run,
                   const struct summary *summary, struct showing showing)
{
    const size_t *tally = summary->tally;
    struct arena arena = {0};
    struct words findings = findings_spell(summary, &arena);

    say_run(format, run, tally[TRIAL_OK], summary->trials, showing);
    FOR_EACH (finding, findings)
        prose_paragraph(format, finding == findings.list || format->is_markdown, *finding);
    arena_free(&arena);
    print_figures(format, summary->results);
    if (summary->totals.count) {
        prose_line(format, "\nFleet totals, of trials that ran together:");
        print_figures(format, summary->totals);
    }
    if (run->tool != TOOL_IOLAB && showing.with_phases)
        prose_line(format, "\nImported results have no phases.");
    else if (tally[TRIAL_OK] && (summary->phases_matter || showing.with_phases))
        print_phases(format, summary->results);
    if (run->tool == TOOL_IOLAB && tally[TRIAL_OK] + tally[TRIAL_FAILED] && summary->could_stall) {
        prose_line(format, "%s", "");
        summary_print_stalls(format, summary->stalls, MOST_STALLS_IN_SUMMARY, false);
    }
    FOR_EACH (trouble, summary->troubles)
        say_trouble(format, trouble);
}

static void put_run(void (*put)(struct table *, struct cells), struct table *table,
                    const struct run_listing *one)
{
    const struct run *run = &one->run;

    put(table,
        CELLS(cell_datum("run_id", "run", INTEGER(run->id)), cell_text("uuid", NULL, run->uuid),
              cell_in(UNIT_DATE, cell_text("started_at", "started (UTC)", run->started_at)),
              cell_text("plan", "plan", run->plan), cell_properties("labels", NULL, run->labels),
              cell_text("status", "status", run_status_names[run->status]),
              cell_datum("rounds", NULL, INTEGER(run->rounds)),
              cell_datum("seed", NULL, run->tool == TOOL_IOLAB ? INTEGER(run->seed) : NO_DATUM),
              cell_datum("machines", "machines", INTEGER(one->machines)),
              cell_datum("trials", "trials", INTEGER(one->trials)),
              cell_datum("ok", "ok", INTEGER(one->ok)),
              cell_datum("failed", NULL, INTEGER(one->failed)),
              cell_text("tool", NULL, tool_names[run->tool]),
              cell_properties(NULL, "labels", run->labels)));
}

void summary_say_selection(const struct format *format, struct words where, size_t chosen,
                           size_t named)
{
    struct arena arena = {0};

    prose_line(format, "%zu of %zu run%s %s trials with %s%s", chosen, named, plural(named),
               chosen == 1 ? "has" : "have", spell_list(where, ", ", &arena), chosen ? ":" : ".");
    if (chosen)
        prose_line(format, "%s", "");
    arena_free(&arena);
}

void summary_list_runs(const struct format *format, const struct provenance *provenance)
{
    struct table table = {.format = format};

    put_run(table_head, &table, &(struct run_listing){0});
    FOR_EACH (one, provenance->runs)
        put_run(table_add, &table, one);
    table_end(&table);
}

void summary_list_cases(const struct format *format, const struct run *run)
{
    struct table table = {.format = format};

    for (const struct run_case *which = run->cases; which < run->cases + run->case_count; which++) {
        for (const struct job *job = which->jobs; job < which->jobs + which->job_count; job++) {
            struct properties unswept = {0};

            FOR_EACH (option, job->options)
                if (!properties_get(job->levels, option->name))
                    *ARENA_PUSH(&table.arena, unswept.list, unswept.count) = *option;
            table_add(
                &table,
                CELLS(cell_datum("case_number", "case", INTEGER(which - run->cases + 1)),
                      cell_text("job", NULL, job->name), cell_text("variant", NULL, job->variant),
                      cell_text("case_key", NULL, which->key), cell_levels(job->levels),
                      cell_text(NULL, "job", job->name),
                      cell_properties("params", NULL, job->params),
                      cell_text("options", NULL, properties_spell(job->options, &table.arena)),
                      cell_text(NULL, "options", properties_spell(unswept, &table.arena)),
                      cell_datum("rounds", NULL, INTEGER(run->rounds))));
        }
    }
    table_end(&table);
    prose_line(format, "\n%s: %zu case%s, %s, schedule=%s.", run->plan, run->case_count,
               plural(run->case_count),
               run->inquiry.is_auto
                   ? arena_printf(&table.arena, "repeat=auto, budget=%s",
                                  spell_time(run->inquiry.budget).text)
                   : arena_printf(&table.arena, "%u round%s", run->rounds, plural(run->rounds)),
               schedule_names[run->schedule]);
    arena_free(&table.arena);
}

static void say_machines(const struct format *format, const struct machine_kind *kind)
{
    const char *parts[] = {kind->arch, kind->system, kind->cpu, kind->filesystems},
               *separator = ": ";
    struct arena arena = {0};
    struct text line = {0};

    text_printf(&line, "%s", spell_mention(kind->machines, &arena));
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i] && *parts[i]) {
            text_join(&line, separator, parts[i]);
            separator = ", ";
        }
    }
    prose_item(format, text_finish(&line, &arena));
    arena_free(&arena);
}

void summary_begin_markdown(const struct format *format, const struct provenance *provenance)
{
    size_t count = provenance->runs.count;

    if (!format->is_markdown)
        return;
    for (size_t i = 0; i < count; i++) {
        const struct run_listing *one = &provenance->runs.list[i];

        if (count <= MOST_LISTED || !i || i + 1 == count)
            say_run(format, &one->run, one->ok, one->trials, (struct showing){.spaced = i > 0});
        else if (i == 1)
            prose_line(format, "\nThen %zu other runs.", count - 2);
    }
    puts("");
    for (size_t i = 0; i < MIN(provenance->kinds.count, MOST_LISTED); i++)
        say_machines(format, &provenance->kinds.list[i]);
    if (provenance->kinds.count > MOST_LISTED)
        prose_item(format, "and others, which the view facts describes");
    if (provenance->kinds.count)
        puts("");
}

/* Indented, it is code: Markdown reads nothing in it. */
static void say_command(const char *command)
{
    struct text safe = {0};

    cell_escape_controls(command, &safe);
    printf("    %s\n", text_string(&safe));
    text_free(&safe);
}

void summary_end_markdown(const struct format *format, const struct provenance *provenance,
                          const char *command)
{
    struct arena arena = {0};
    struct map told = {0};

    if (!format->is_markdown)
        return;
    puts("\nFrom iolab " IOLAB_VERSION ":\n");
    FOR_EACH (one, provenance->runs)
        if (one->run.command && told.count < MOST_LISTED &&
            map_add(&told, TUPLE(one->run.command), &arena))
            say_command(one->run.command);
    say_command(command);
    arena_free(&arena);
}
