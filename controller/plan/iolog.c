#include "controller/plan/iolog.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "common/encoding.h"
#include "common/files.h"
#include "common/map.h"
#include "proto/bounds.h"
#include "proto/iolog.h"
#include "proto/operation.h"
#include "proto/wire.h"

#define MAX_LOG_BYTES (128u << 20)
#define HASH_MARK '@' /* and 16 digits: a stored run's log must still be the same */
#define HASH_LENGTH 17
#define SPACE " \t\r"

/* The message comes first, so that it stands for the whole. */
struct named_log {
    Iolab__IoLog log;
    const char *names;
};

struct parser {
    struct arena *arena;
    Iolab__LogEntries *entries;
    struct map files; /* each one's number, plus 1 */
    struct text names;
    bool has_times;
    uint64_t now, last; /* in microseconds; and that of the last entry */
};

static const char *next_word(char **line)
{
    *line += *line ? strspn(*line, SPACE) : 0;
    return *line && **line ? strsep(line, SPACE) : NULL;
}

static bool next_number(char **line, uint64_t *number)
{
    const char *word = next_word(line);
    char *end = NULL;

    *number = word && *word != '-' ? strtoull(word, &end, 10) : 0;
    return end && !*end && *number <= MAX_SIZE;
}

static uint32_t number_file(struct parser *parser, const char *name)
{
    uint32_t *number = MAP_ITEM(&parser->files, uint32_t, TUPLE(name), parser->arena);

    if (!*number) {
        *number = (uint32_t)parser->files.count;
        text_printf(&parser->names, "%s", parser->names.length ? ":" : "");
        value_append_name(&parser->names, name);
    }
    return *number - 1;
}

static int read_line(struct parser *parser, char *line, struct error *err)
{
    Iolab__LogEntries *all = parser->entries;
    bool is_timed = !parser->has_times || next_number(&line, &parser->now);
    const char *file = next_word(&line), *action = next_word(&line);
    const struct operation *operation =
        action && words_contain("read write trim sync", action) ? operation_find(action) : NULL;
    bool is_sync = action && words_contain("sync datasync", action);
    uint64_t offset = 0, length = 0;

    if (is_timed && action && words_contain("add open close", action))
        return 0;
    if (!is_timed || !(operation || is_sync || text_equal(action, "wait")) ||
        !text_is_plain(file) ||
        ((!next_number(&line, &offset) || !next_number(&line, &length)) && !is_sync))
        return fail(err,
                    "write it as %sFILE ACTION OFFSET LENGTH, with the action read, write, trim, "
                    "sync or datasync",
                    parser->has_times ? "TIME " : "");
    if (!operation && !is_sync) {
        parser->now = MIN(parser->now + offset, MAX_SIZE);
        return 0;
    }
    if (!is_sync && (!length || length > MAX_BLOCK_SIZE))
        return fail(err, "a length is from 1 byte to 1 GiB; mend it");
    if (all->n_kinds == MAX_LOG_ENTRIES || parser->files.count > MAX_FILES_PER_CASE)
        return fail(err, "a log has at most %d operations, on %d files; cut it short",
                    MAX_LOG_ENTRIES, MAX_FILES_PER_CASE);
    *ARENA_PUSH(parser->arena, all->kinds, all->n_kinds) =
        operation ? (uint32_t)(operation - operations) : LOG_DATASYNC;
    *ARENA_PUSH(parser->arena, all->files, all->n_files) = number_file(parser, file);
    *ARENA_PUSH(parser->arena, all->offsets, all->n_offsets) = is_sync ? 0 : offset;
    *ARENA_PUSH(parser->arena, all->lengths, all->n_lengths) = is_sync ? 0 : (uint32_t)length;
    *ARENA_PUSH(parser->arena, all->gaps, all->n_gaps) =
        parser->now - MIN(parser->last, parser->now);
    parser->last = MAX(parser->last, parser->now);
    return 0;
}

static int read_lines(struct parser *parser, const char *path, char *text, struct error *err)
{
    const char *first = text ? text_trim(strsep(&text, "\n")) : "";
    size_t number = 1;

    parser->has_times = !strcasecmp(first, "fio version 3 iolog");
    if (!parser->has_times && strcasecmp(first, "fio version 2 iolog") != 0)
        return fail(err,
                    "%s does not start with 'fio version 2 iolog' or 3; make it with fio's "
                    "write_iolog, since iolab reads no blktrace",
                    path);
    for (char *line; number++, (line = strsep(&text, "\n"));)
        if (line[strspn(line, SPACE)] && read_line(parser, line, err))
            return fail_at(err, "%s:%zu", path, number);
    return 0;
}

static int parse(struct named_log *own, const char *path, const struct text *bytes,
                 struct arena *arena, struct error *err)
{
    struct parser parser = {.arena = arena,
                            .entries = wire_new(arena, &iolab__log_entries__descriptor)};
    struct arena scratch = {0};
    int status = read_lines(&parser, path,
                            encoding_to_utf8(text_string(bytes), bytes->length, &scratch), err);

    arena_free(&scratch);
    own->log = (Iolab__IoLog)IOLAB__IO_LOG__INIT;
    own->log.entries = parser.entries;
    own->names = text_finish(&parser.names, arena);
    if (!status &&
        !(iolog_summarise(&own->log, parser.files.count, arena) && iolog_holds(&own->log)))
        return fail(err, "%s has no read, write or trim, or waits for days between two; check it",
                    path);
    return status;
}

static int read_iolog(struct value_reader *reader, char *text)
{
    struct named_log *own = reader->value->message = ARENA_NEW(reader->arena, struct named_log);
    char *mark = strlen(text) > HASH_LENGTH ? text + strlen(text) - HASH_LENGTH : NULL, *path;
    const char *stored = mark && *mark == HASH_MARK ? arena_strdup(reader->arena, mark) : NULL;
    struct text bytes = {0};
    int status;

    if (stored)
        *mark = '\0';
    path = file_absolute(text);
    if (file_read(path, MAX_LOG_BYTES, &bytes))
        status = errno == EFBIG
                     ? fail(reader->err, "%s is past the limit of 128 MiB; cut it short", text)
                     : fail_code(reader->err, errno, "cannot read %s", text);
    else
        status = parse(own, text, &bytes, reader->arena, reader->err);
    text_printf(&reader->canonical, "%s%c%016" PRIx64, path, HASH_MARK,
                (uint64_t)XXH3_64bits(bytes.data, bytes.length));
    if (!status && stored && !text_ends_with(reader->canonical.data, stored))
        status = fail(reader->err,
                      "%s has changed since that run; put it back, or run the plan anew", text);
    text_free(&bytes);
    free(path);
    return status;
}

const char *iolog_file_names(const struct value *value)
{
    return ((const struct named_log *)value->message)->names;
}

const struct value_type iolog_type = {"file", read_iolog};
