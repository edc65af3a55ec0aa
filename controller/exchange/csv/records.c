#include "controller/exchange/csv/records.h"

#include <csv.h>
#include <string.h>

#include "controller/exchange/csv/sheet.h"

#define BUFFER_STEP (1u << 20) /* libcsv's own, of 128 bytes, makes a long field take long */

struct splitter {
    struct records *records;
    struct arena *arena;
    struct record open;
    const char *fields[MOST_COLUMNS];
    bool is_too_wide;
};

static void take_field(void *field, size_t length, void *context)
{
    struct splitter *splitter = context;
    const char *text = length ? text_trim(field) : "";
    size_t place = splitter->open.width++;

    if (place >= MOST_COLUMNS) {
        splitter->is_too_wide |= *text != '\0';
        return;
    }
    splitter->fields[place] = *text ? arena_strdup(splitter->arena, text) : "";
    if (*text)
        splitter->open.fields.count = place + 1;
}

static void end_record(int terminator, void *context)
{
    struct splitter *splitter = context;
    struct record *open = &splitter->open;

    (void)terminator;
    if (splitter->is_too_wide)
        return;
    if (open->fields.count) {
        open->fields.list =
            arena_copy(splitter->arena, splitter->fields, open->fields.count * sizeof(char *));
        *ARENA_PUSH(splitter->arena, splitter->records->list, splitter->records->count) = *open;
    }
    *open = (struct record){0};
}

/* A line at a time, since libcsv does not count them. */
static int feed(struct csv_parser *parser, struct splitter *splitter, const char *text,
                struct splitting how, struct error *err)
{
    for (size_t line = how.first_line; *text && !splitter->is_too_wide; line++) {
        size_t length = strcspn(text, "\n");

        if (splitter->records->count == how.most)
            return 0;
        if (!splitter->open.start)
            splitter->open = (struct record){text, .line = line};
        length += text[length] != '\0';
        if (csv_parse(parser, text, length, take_field, end_record, splitter) != length)
            return fail(err,
                        "line %zu, column %zu: a quote is out of place; put the whole cell in "
                        "quotes, and double each one inside it",
                        splitter->open.line, splitter->open.width + 1);
        text += length;
    }
    if (csv_fini(parser, take_field, end_record, splitter))
        return fail(err, "line %zu, column %zu: a quote is never closed; close it, or remove it",
                    splitter->open.line, splitter->open.width + 1);
    if (splitter->is_too_wide)
        return fail(err, "line %zu is past the limit of %d columns; remove some",
                    splitter->open.line, MOST_COLUMNS);
    return 0;
}

int records_split(const char *text, struct splitting how, struct records *records,
                  struct arena *arena, struct error *err)
{
    struct splitter splitter = {records, .arena = arena};
    struct csv_parser parser;
    int status;

    csv_init(&parser,
             CSV_APPEND_NULL | CSV_REPALL_NL | (how.is_strict ? CSV_STRICT | CSV_STRICT_FINI : 0));
    csv_set_delim(&parser, (unsigned char)how.delimiter);
    csv_set_blk_size(&parser, BUFFER_STEP);
    status = feed(&parser, &splitter, text, how, err);
    csv_free(&parser);
    return status;
}
