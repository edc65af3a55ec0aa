#include "controller/plan/reader.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "common/encoding.h"
#include "common/files.h"

/* A file counts for at least this, so that small ones cannot include each other for ever. */
#define LEAST_FILE_COST 1024

struct reader {
    struct draft *draft;
    struct text *whole;
    size_t bytes;
    unsigned depth;
};

static int read_path(struct reader *reader, const char *path, struct error *err);

/* As in fio: from the working directory, or else from beside the file that includes it. */
static int include(struct reader *reader, const char *from, const char *name, struct error *err)
{
    const char *slash = strrchr(from, '/');
    int status;

    if (reader->depth == MAX_INCLUDE_DEPTH)
        return fail(err, "includes nest more than %d deep; does a file include itself?",
                    MAX_INCLUDE_DEPTH);
    if (name[0] != '/' && slash && access(name, F_OK))
        name = arena_printf(reader->draft->arena, "%.*s/%s", (int)(slash - from), from, name);
    reader->depth++;
    status = read_path(reader, name, err);
    reader->depth--;
    return status;
}

static int read_line(struct reader *reader, char *line, const char *file, unsigned number,
                     struct error *err)
{
    size_t kept = reader->whole->length;
    const char *place;
    char *value;

    text_printf(reader->whole, "%s\n", line);
    line[strcspn(line, ";#")] = '\0';
    line = text_trim(line);
    if (!*line)
        return 0;
    place = arena_printf(reader->draft->arena, "%s%s:%u", file[0] == '-' ? "./" : "", file, number);
    if (line[0] == '[') {
        if (!text_ends_with(line, "]"))
            return fail(err, "%s: a section is [NAME] alone on its line, with no ';' or '#'",
                        place);
        line[strlen(line) - 1] = '\0';
        return draft_section(reader->draft, line + 1, place, err);
    }
    if (!strncasecmp(line, "include", strlen("include")) && line[strlen("include")] &&
        strchr(" \t", line[strlen("include")])) {
        reader->whole->length = kept;
        reader->whole->data[kept] = '\0';
        if (include(reader, file, text_trim(line + strlen("include")), err))
            return reader->depth ? -1 : fail_at(err, "%s", place);
        return 0;
    }
    value = strchr(line, '=');
    if (value)
        *value++ = '\0';
    return draft_set(reader->draft, text_trim(line), value ? text_trim(value) : NULL, place, err);
}

static int too_large(const char *name, struct error *err)
{
    return fail(err, "%s: a plan and what it includes come to at most 1 MiB; is this a job file?",
                name);
}

static int read_bytes(struct reader *reader, const char *name, const char *bytes, size_t size,
                      struct error *err)
{
    unsigned number = 0;
    char *text;

    reader->bytes += MAX(size, LEAST_FILE_COST);
    if (reader->bytes > MAX_PLAN_BYTES)
        return too_large(name, err);
    text = encoding_to_utf8(bytes, size, reader->draft->arena);
    if (!text)
        return fail(err,
                    "%s is not text; a plan is a fio job file, in UTF-8, or in UTF-16 with a "
                    "byte-order mark",
                    name);
    encoding_normalise(text);
    while (text && *text)
        if (read_line(reader, strsep(&text, "\n"), name, ++number, err))
            return -1;
    return 0;
}

static int read_path(struct reader *reader, const char *path, struct error *err)
{
    bool is_stdin = !strcmp(path, "-") && !reader->depth;
    struct text contents = {0};
    int status = is_stdin ? file_read_fd(STDIN_FILENO, MAX_PLAN_BYTES, &contents)
                          : file_read(path, MAX_PLAN_BYTES, &contents);

    if (status && errno == EFBIG)
        status = too_large(path, err);
    else if (status)
        status = fail(err, "cannot read %s: %s; check the path", path, strerror(errno));
    else
        status = read_bytes(reader, is_stdin ? "stdin" : path, contents.data, contents.length, err);
    text_free(&contents);
    return status;
}

int reader_read_file(struct draft *draft, const char *path, struct text *whole, struct error *err)
{
    return read_path(&(struct reader){.draft = draft, .whole = whole}, path, err);
}

int reader_read_text(struct draft *draft, const char *name, const char *bytes, size_t size,
                     struct text *whole, struct error *err)
{
    return read_bytes(&(struct reader){.draft = draft, .whole = whole}, name, bytes, size, err);
}
