/* The types of option that each have a small language of their own. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "controller/plan/values.h"
#include "proto/bounds.h"
#include "proto/wire.h"

#define HEX_DIGITS "0123456789abcdefABCDEF"

/* Two digits make a byte. Of an odd number of them, the first is a byte by itself. */
static char *take_hex(char *at, struct text *bytes)
{
    for (size_t left = strspn(at, HEX_DIGITS); left;) {
        char digits[] = {at[0], (char)(left % 2 ? '\0' : at[1]), '\0'};

        text_printf(bytes, "%c", (char)strtol(digits, NULL, 16));
        at += strlen(digits);
        left -= strlen(digits);
    }
    return at;
}

/* As in fio, it has as many bytes as it needs, up to four, and the least comes first. */
static char *take_decimal(char *at, struct text *bytes)
{
    long long number = strtoll(at, &at, 10);
    uint32_t left = (uint32_t)number;

    if (number < INT32_MIN || number > INT32_MAX)
        return NULL;
    do
        text_printf(bytes, "%c", (char)left);
    while (left >>= 8);
    return at;
}

/* Returns what follows the piece; or NULL if it is none. */
static char *take_piece(char *at, Iolab__BytePattern *pattern, struct text *bytes)
{
    char *end = *at == '"' ? strchr(at + 1, '"') : NULL;

    if (end) {
        text_append(bytes, at + 1, (size_t)(end - at - 1));
        return end + 1;
    }
    if (text_starts_with(at, "%o") && !pattern->has_offset_at) {
        WIRE_SET(pattern, offset_at, (uint32_t)bytes->length);
        text_append(bytes, (char[8]){0}, 8);
        return at + 2;
    }
    if (!strncasecmp(at, "0x", 2))
        return isxdigit((unsigned char)at[2]) ? take_hex(at + 2, bytes) : NULL;
    return isdigit((unsigned char)at[*at == '-']) ? take_decimal(at, bytes) : NULL;
}

static int read_bytes(struct value_reader *reader, char *text)
{
    Iolab__BytePattern *pattern = reader->value->message =
        wire_new(reader->arena, &iolab__byte_pattern__descriptor);
    struct text bytes = {0};

    while (text && *text)
        text = take_piece(text, pattern, &bytes);
    pattern->has_bytes = true;
    pattern->bytes.len = bytes.length;
    pattern->bytes.data = arena_copy(reader->arena, bytes.data, bytes.length);
    text_free(&bytes);
    if (!text || !pattern->bytes.len || pattern->bytes.len > MAX_PATTERN_LENGTH)
        return fail(reader->err,
                    "write up to %d bytes as 0xHEX, \"text\", a number, or %%o for the offset; "
                    "iolab reads no pattern from a file",
                    MAX_PATTERN_LENGTH);
    for (size_t at = 0, run = 0; at < pattern->bytes.len; at++) {
        bool is_offset = pattern->has_offset_at && at == pattern->offset_at;

        text_printf(&reader->canonical,
                    is_offset ? "%%o"
                    : run     ? "%02x"
                              : "0x%02x",
                    pattern->bytes.data[at]);
        run = !is_offset;
        at += is_offset ? 7 : 0;
    }
    return 0;
}

/* FLAG[,FLAG]:WRITES. In a sweep, '+' does for the comma. */
static int read_range_sync(struct value_reader *reader, char *text)
{
    Iolab__RangeSync *sync = reader->value->message =
        wire_new(reader->arena, &iolab__range_sync__descriptor);
    char *flags = strsep(&text, ":");

    for (char *part; (part = strsep(&flags, ",+"));) {
        int flag;

        text_printf(&reader->canonical, "%s", sync->n_flags ? "+" : "");
        if ((flag = value_read_choice(reader, text_trim(part))) < 0)
            return -1;
        *ARENA_PUSH(reader->arena, sync->flags, sync->n_flags) = (Iolab__RangeSync__Flag)flag;
    }
    sync->has_writes = true;
    if (!text || read_size(&reader->numbers, text, &sync->writes, reader->err) || !sync->writes)
        return fail(reader->err, "end it with how many writes lie between two, as in write:8");
    text_printf(&reader->canonical, ":%" PRIu64, sync->writes);
    return 0;
}

static int read_memory_policy(struct value_reader *reader, char *text)
{
    Iolab__MemoryPolicy *policy = reader->value->message =
        wire_new(reader->arena, &iolab__memory_policy__descriptor);
    int mode = value_read_choice(reader, text_trim(strsep(&text, ":")));

    if (mode < 0)
        return -1;
    WIRE_SET(policy, mode, (Iolab__MemoryPolicy__Mode)mode);
    if (!text !=
        (mode == IOLAB__MEMORY_POLICY__MODE__DEFAULT || mode == IOLAB__MEMORY_POLICY__MODE__LOCAL))
        return fail(reader->err,
                    "prefer, bind and interleave take nodes, as in bind:0-1, and the others none");
    text_printf(&reader->canonical, "%s", text ? ":" : "");
    return text ? value_read_numbers(reader, text, &policy->nodes) : 0;
}

static int read_small(struct value_reader *reader, const char *text, uint64_t most,
                      uint32_t *number)
{
    uint64_t value;

    if (!text || read_size(&reader->numbers, text, &value, reader->err) || value > most)
        return fail(reader->err, "write each part as SIZE/PERCENT or SIZE/PERCENT/CLASS/LEVEL, "
                                 "with a class up to 3 and a level up to 7");
    *number = (uint32_t)value;
    text_printf(&reader->canonical, "/%" PRIu32, *number);
    return 0;
}

static int read_priorities_part(struct value_reader *reader, char *text, bool is_write)
{
    Iolab__PrioritySplit *split = reader->value->message;

    for (char *entry; (entry = strsep(&text, ":"));) {
        Iolab__PriorityShare *share =
            is_write ? WIRE_ADD(reader->arena, split, write, &iolab__priority_share__descriptor)
                     : WIRE_ADD(reader->arena, split, read, &iolab__priority_share__descriptor);

        text_printf(&reader->canonical, "%s", reader->canonical.length ? ":" : "");
        share->has_size = share->has_percent = true;
        if (value_read_size(reader, strsep(&entry, "/"), &share->size) ||
            read_small(reader, strsep(&entry, "/"), 100, &share->percent))
            return -1;
        share->has_io_class = share->has_level = entry != NULL;
        if (entry && (read_small(reader, strsep(&entry, "/"), 3, &share->io_class) ||
                      read_small(reader, entry, 7, &share->level)))
            return -1;
    }
    return MAX(split->n_read, split->n_write) > MAX_SHARES
               ? fail(reader->err, "it has more than %d entries; use fewer", MAX_SHARES)
               : 0;
}

static int read_priority_split(struct value_reader *reader, char *text)
{
    reader->value->message = wire_new(reader->arena, &iolab__priority_split__descriptor);
    return value_read_directions(reader, text, read_priorities_part);
}

/* READ_ERRORS,WRITE_ERRORS. Unlike other pairs, one list alone is only for reads. */
static int read_errors(struct value_reader *reader, char *text)
{
    Iolab__IgnoredErrors *errors = reader->value->message =
        wire_new(reader->arena, &iolab__ignored_errors__descriptor);
    uint32_t *lists[] = {&errors->read, &errors->write};

    errors->has_read = errors->has_write = true;
    for (size_t i = 0; text && i < COUNT_OF(lists); i++) {
        char *rest = text_trim(strsep(&text, ","));

        text_printf(&reader->canonical, "%s", i ? "," : "");
        for (char *name; (name = strsep(&rest, ":")) && *name;) {
            int error;

            text_printf(&reader->canonical, "%s", *lists[i] ? ":" : "");
            if ((error = value_read_choice(reader, text_trim(name))) < 0)
                return -1;
            *lists[i] |= 1u << error;
        }
    }
    return text && *text ? fail(reader->err, "for errors of verify, use continue_on_error=verify")
                         : 0;
}

static int read_steadiness(struct value_reader *reader, char *text)
{
    Iolab__Steadiness *wanted = reader->value->message =
        wire_new(reader->arena, &iolab__steadiness__descriptor);
    int kind = value_read_choice(reader, text_trim(strsep(&text, ":")));
    uint64_t size = 0;

    if (kind < 0)
        return -1;
    if (!text)
        return fail(reader->err, "it needs a limit, as in iops:2%% or bw_slope:1m");
    WIRE_SET(wanted, kind, (Iolab__Steadiness__Kind)kind);
    WIRE_SET(wanted, is_percent, text_ends_with(text, "%"));
    wanted->has_limit = true;
    text[strcspn(text, "%")] = '\0';
    if (isalpha((unsigned char)text[strspn(text, "0123456789.")])
            ? read_size(&reader->numbers, text, &size, reader->err)
            : read_decimal(text, &wanted->limit, reader->err))
        return -1;
    wanted->limit += (double)size;
    text_printf(&reader->canonical, ":%.15g%s", wanted->limit, wanted->is_percent ? "%" : "");
    return 0;
}

const struct value_type bytes_type = {"0xHEX, \"text\", number or %o", read_bytes};
const struct value_type range_sync_type = {NULL, read_range_sync};
const struct value_type memory_policy_type = {NULL, read_memory_policy};
const struct value_type priority_split_type = {"size/N[/class/level]:...[,...]",
                                               read_priority_split};
const struct value_type errors_type = {NULL, read_errors};
const struct value_type steadiness_type = {NULL, read_steadiness};
