/* The types of option that are one number or one text, but not a plain one. */
#include <math.h>
#include <string.h>

#include "controller/plan/values.h"
#include "proto/bounds.h"
#include "proto/file_names.h"

#define NICE_BIAS 20 /* so that it travels as a number from 0 */

static int read_nice(struct value_reader *reader, char *text)
{
    bool is_negative = *text == '-';
    uint64_t size;

    if (read_size(&reader->numbers, text + (is_negative || *text == '+'), &size, reader->err))
        return -1;
    if (size > (is_negative ? NICE_BIAS : NICE_BIAS - 1))
        return fail(reader->err, "give a number from -20 to 19");
    reader->value->number = is_negative ? NICE_BIAS - size : NICE_BIAS + size;
    text_printf(&reader->canonical, "%d", (int)reader->value->number - NICE_BIAS);
    return 0;
}

/* It travels in thousandths. */
static int read_percentile(struct value_reader *reader, char *text)
{
    double percent;

    text[strcspn(text, "%")] = '\0';
    if (read_decimal(text, &percent, reader->err))
        return -1;
    if (percent < 0.001 || percent > 100)
        return fail(reader->err, "give a percentage from 0.001 to 100, such as 99.9");
    reader->value->number = (uint64_t)llround(percent * 1000);
    text_printf(&reader->canonical, "%g", (double)reader->value->number / 1000);
    return 0;
}

static int read_format(struct value_reader *reader, char *text)
{
    const char *slash = strrchr(text, '/'), *dollar = strchr(text, '$');
    struct file_name name;

    file_name_make(&name, text, "", 0, 0);
    if (slash && dollar && dollar < slash)
        return fail(reader->err, "iolab makes no directory for each job or file; keep $jobname and "
                                 "the rest after the last '/'");
    if (strchr(name.text, '$'))
        return fail(reader->err,
                    "it has a '$' that iolab does not know; use $jobname, $jobnum and $filenum");
    if (strlen(name.text) > MAX_FILE_NAME_BYTES / 2 || strlen(text) > MAX_PATH_BYTES ||
        text_ends_with(text, "/"))
        return fail(reader->err, "it must end in a file's name, of up to %d bytes",
                    MAX_FILE_NAME_BYTES / 2);
    reader->value->message = text;
    text_printf(&reader->canonical, "%s", text);
    return 0;
}

static int read_kb_base(struct value_reader *reader, char *text)
{
    if (!words_contain("1000 1024", text))
        return fail(reader->err, "write 1000 or 1024");
    text_printf(&reader->canonical, "%s", text);
    return 0;
}

const struct value_type nice_type = {"-20 to 19", read_nice};
const struct value_type percentile_type = {"percentage", read_percentile};
const struct value_type format_type = {"text", read_format};
const struct value_type kb_base_type = {"1024 or 1000", read_kb_base};
