#include "controller/exchange/csv/sheet.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "controller/exchange/csv/cells.h"
#include "controller/exchange/csv/records.h"
#include "proto/bounds.h"

#define DELIMITERS ",;\t|"
#define ROWS_TO_SEARCH 100 /* for the header */
#define SUMMARY_WORDS "total totals total: sum average mean median"

struct header_search {
    struct splitting how;
    const char *start;
    size_t names;
    size_t stray_line; /* of a row of data above it, as when the whole file has been sorted */
};

static const char *field_at(const struct record *record, size_t place)
{
    return place < record->fields.count ? record->fields.list[place] : "";
}

static bool has_number(const struct record *record)
{
    FOR_EACH (field, record->fields)
        if (cell_marks(*field))
            return true;
    return false;
}

/* How many columns it would name as a header; 0 if it cannot be one. */
static size_t weigh_as_header(const struct record *record)
{
    bool has_metric = false;
    size_t names = 0;

    FOR_EACH (field, record->fields) {
        has_metric |= cell_metric(*field) != NULL;
        names += **field != '\0';
    }
    return has_metric && !has_number(record) ? names : 0;
}

static size_t find_stray_line(struct records records, const struct record *header)
{
    for (const struct record *above = records.list; above < header; above++)
        for (size_t i = 0; above->width == header->width && i < header->fields.count; i++)
            if (cell_metric(field_at(header, i)) && cell_marks(field_at(above, i)))
                return above->line;
    return 0;
}

/* It looks no further than the first figures under a header. */
static void search_records(struct header_search *best, struct records records, char delimiter)
{
    bool has_header = false;

    FOR_EACH (record, records) {
        size_t names = weigh_as_header(record);

        if (has_header && has_number(record))
            return;
        has_header |= names > 0;
        if (names > best->names)
            *best = (struct header_search){{delimiter, record->line, MOST_ROWS + 2, true},
                                           record->start,
                                           names,
                                           find_stray_line(records, record)};
    }
}

/* The delimiter is the one that gives the fullest header, so Excel's sep= line is only a title. */
static int find_header(const char *text, struct header_search *best, struct error *err)
{
    int status = 0;

    for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
        struct splitting how = {*delimiter, 1, .most = ROWS_TO_SEARCH};
        struct records first = {0};
        struct arena scratch = {0};

        status |= records_split(text, how, &first, &scratch, err);
        search_records(best, first, *delimiter);
        arena_free(&scratch);
    }
    if (best->stray_line)
        return fail(
            err,
            "line %zu has figures, and is above the header on line %zu; move the header to the top",
            best->stray_line, best->how.first_line);
    if (best->names || status)
        return best->names ? 0 : -1;
    return fail(err,
                "no header names a metric. In CSV, call a column of figures one of %s; or if this "
                "is from fio, run it with --output-format=json",
                cell_metric_names().text);
}

static bool is_data(const struct record *record, const struct record *header)
{
    bool repeats_header = record->fields.count == header->fields.count;

    for (size_t i = 0; repeats_header && i < header->fields.count; i++)
        repeats_header = !strcasecmp(record->fields.list[i], header->fields.list[i]);
    return !repeats_header &&
           !text_starts_with(record->fields.list[0], record->fields.count == 1 ? "#" : "# ");
}

static int check_record(const struct record *record, const struct record *header, struct error *err)
{
    if (record->fields.count > header->width || record->width < header->fields.count)
        return fail(err, "line %zu has %zu cell%s, and the header on line %zu has %zu; %s",
                    record->line, record->width, record->width == 1 ? "" : "s", header->line,
                    header->fields.count,
                    record->width < header->fields.count
                        ? "give it one for each column, even if empty, or remove the line"
                        : "put a cell in quotes if it holds the delimiter");
    FOR_EACH (field, record->fields)
        if (!cell_is_utf8(*field))
            return fail(err, "line %zu, column %zu: it is not UTF-8; save the file as CSV in UTF-8",
                        record->line, (size_t)(field - record->fields.list) + 1);
    return 0;
}

/* A spreadsheet's last row often sums up the others, and would pass for a level of its own. */
static int check_last_row(struct records rows, struct error *err)
{
    const struct record *last = &rows.list[rows.count - 1];
    const char *first_cell = last->fields.list[0];

    if (!*first_cell || !words_contain(SUMMARY_WORDS, first_cell))
        return 0;
    FOR_EACH (row, rows)
        if (row != last && !strcmp(row->fields.list[0], first_cell))
            return 0;
    return fail(err,
                "line %zu: '%s' looks like a summary of the rows above, not a trial; remove it",
                last->line, first_cell);
}

/* Leaves only the rows of data. */
static int sift_rows(struct records *rows, const struct record *header, struct error *err)
{
    size_t kept = 0;

    if (rows->count > MOST_ROWS)
        return fail(err, "it is past the limit of 1,000,000 rows; split it by run");
    if (check_record(header, header, err))
        return -1;
    FOR_EACH (row, *rows) {
        if (!is_data(row, header))
            continue;
        if (check_record(row, header, err))
            return -1;
        rows->list[kept++] = *row;
    }
    rows->count = kept;
    if (!kept)
        return fail(err, "no row follows the header on line %zu; add one for each trial",
                    header->line);
    return check_last_row(*rows, err);
}

/* As R and pandas write before the first column. */
static bool numbers_the_rows(const char **cells, size_t count)
{
    for (size_t row = 0; row < count; row++)
        if (!*cells[row] || cells[row][strspn(cells[row], "0123456789")] ||
            (row && strtod(cells[row], NULL) <= strtod(cells[row - 1], NULL)))
            return false;
    return true;
}

/* NumPy writes its header as a comment. */
static const char *fold_name(const char *name, struct arena *arena)
{
    char *folded = arena_strdup(arena, name + (text_starts_with(name, "# ") ? 2 : 0));

    for (char *at = folded; *at; at++)
        *at = *at == '\n' ? ' ' : *at & 0x80 ? *at : (char)tolower(*at);
    return folded;
}

static int check_name(const struct sheet *sheet, const char *name, struct error *err)
{
    if (!*name)
        return fail(err, "it has cells, and no name; name it in the header, or remove it");
    if (strlen(name) > MAX_NAME_BYTES || !text_is_plain(name) || strchr(name, '='))
        return fail(err, "a name is up to %d bytes of plain text, with no '='; rename it",
                    MAX_NAME_BYTES);
    FOR_EACH (earlier, *sheet)
        if (cell_names_match(earlier->name, name))
            return fail(err, "an earlier column is called %s too; rename or remove one", name);
    return 0;
}

static int add_column(struct sheet *sheet, const struct record *header, struct records rows,
                      size_t place, struct arena *arena, struct error *err)
{
    struct sheet_column column = {.name = fold_name(field_at(header, place), arena)};

    for (size_t row = 0; row < rows.count && !column.cells; row++)
        if (*field_at(&rows.list[row], place))
            column.cells = arena_calloc(arena, rows.count, sizeof *column.cells);
    if (!column.cells)
        return 0;
    for (size_t row = 0; row < rows.count; row++)
        column.cells[row] = field_at(&rows.list[row], place);
    if (!place && !*column.name && numbers_the_rows(column.cells, rows.count))
        return 0;
    if (check_name(sheet, column.name, err))
        return fail_at(err, "line %zu, column %zu", header->line, place + 1);
    *ARENA_PUSH(arena, sheet->list, sheet->count) = column;
    return 0;
}

int sheet_read(const char *text, struct sheet *sheet, struct arena *arena, struct error *err)
{
    struct records all = {0}, rows;
    struct header_search header = {0};

    if (find_header(text, &header, err) ||
        records_split(header.start, header.how, &all, arena, err))
        return -1;
    rows = (struct records){all.list + 1, all.count - 1};
    if (sift_rows(&rows, all.list, err))
        return -1;
    *sheet = (struct sheet){.lines = arena_calloc(arena, rows.count, sizeof *sheet->lines),
                            .rows = rows.count,
                            .delimiter = header.how.delimiter};
    for (size_t row = 0; row < rows.count; row++)
        sheet->lines[row] = rows.list[row].line;
    for (size_t place = 0; place < MIN(all.list->width, MOST_COLUMNS); place++)
        if (add_column(sheet, all.list, rows, place, arena, err))
            return -1;
    return 0;
}

struct sheet_column *sheet_find(const struct sheet *sheet, const char *name)
{
    FOR_EACH (column, *sheet)
        if (cell_names_match(column->name, name))
            return column;
    return NULL;
}
