#include "controller/answers/provenance.h"

#include <stdio.h>
#include <string.h>

#include "controller/output/cells.h"
#include "controller/output/sentences.h"
#include "proto/bounds.h"

#define MOST_LISTED 6

void provenance_say_run(enum format format, const json_t *run, bool spaced)
{
    struct text line = {0};

    text_printf(&line, "Run %lld of %s, ", (long long)row_integer(run, "run_id"),
                row_text(run, "plan"));
    cell_for_people(json_object_get(run, "started_at"), UNIT_DATE, &line);
    text_printf(&line, " UTC");
    if (json_object_size(json_object_get(run, "labels"))) {
        struct text labels = {0};

        cell_for_people(json_object_get(run, "labels"), UNIT_PLAIN, &labels);
        text_join(&line, ", ", labels.data);
        text_free(&labels);
    }
    text_printf(&line, ": %s, %lld of %lld trials ok.", row_text(run, "status"),
                (long long)row_integer(run, "ok"), (long long)row_integer(run, "trials"));
    table_say_wrapped(format, spaced, line.data);
    text_free(&line);
}

static void say_machines(const json_t *kind, struct arena *arena)
{
    static const char *const keys[] = {"arch", "system", "cpu", "filesystems"};
    struct text line = {0}, about = {0};

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (*row_text(kind, keys[i]))
            text_join(&about, ", ", row_text(kind, keys[i]));
    text_printf(&line, "%s",
                sentences_machines(row_text(kind, "first_machine"), row_text(kind, "last_machine"),
                                   (size_t)row_integer(kind, "machines"), arena));
    if (about.length)
        text_join(&line, ": ", about.data);
    table_say_item(FORMAT_MARKDOWN, line.data);
    text_free(&about);
    text_free(&line);
}

int provenance_begin(struct invocation *call, struct store *store, const char *runs,
                     struct error *err)
{
    json_t *described, *kinds;
    size_t count;

    if (call->format != FORMAT_MARKDOWN)
        return 0;
    described = store_rows(store, "describe_runs", ARGS(SQL_TEXT(runs)), err);
    kinds = described ? store_rows(store, "describe_machines", ARGS(SQL_TEXT(runs)), err) : NULL;
    count = json_array_size(described);
    for (size_t i = 0; i < count; i++) {
        if (count <= MOST_LISTED || !i || i + 1 == count)
            provenance_say_run(call->format, json_array_get(described, i), i > 0);
        else if (i == 1)
            table_say(call->format, "\nThen %zu other runs.", count - 2);
    }
    table_say(call->format, "%s", "");
    for (size_t i = 0; i < MIN(json_array_size(kinds), MOST_LISTED); i++)
        say_machines(json_array_get(kinds, i), &call->arena);
    if (json_array_size(kinds) > MOST_LISTED)
        table_say_item(call->format, "and others, which the view facts describes");
    if (json_array_size(kinds))
        table_say(call->format, "%s", "");
    json_decref(described);
    json_decref(kinds);
    return kinds ? 0 : -1;
}

/* Indented, it is code: Markdown reads nothing in it. */
static void say_command(const char *command)
{
    struct text safe = {0};

    cell_escape_controls(command, &safe);
    printf("    %s\n", text_string(&safe));
    text_free(&safe);
}

static void say_command_of(void *unused, json_t *row)
{
    (void)unused;
    say_command(row_text(row, "command"));
}

int provenance_end(const struct invocation *call, struct store *store, const char *runs,
                   struct error *err)
{
    if (call->format != FORMAT_MARKDOWN)
        return 0;
    puts("\nFrom iolab " IOLAB_VERSION ":\n");
    if (store_query(store, "list_commands", ARGS(SQL_TEXT(runs), SQL_INT(MOST_LISTED)),
                    &(struct row_visitor){NULL, say_command_of, NULL}, err))
        return -1;
    say_command(call->command_line);
    return 0;
}
