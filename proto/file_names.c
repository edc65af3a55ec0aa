#include "proto/file_names.h"

#include <string.h>

#define DEFAULT_FORMAT "$jobname.$jobnum.$filenum"

static char *put_text(char *at, const char *end, const char *text, size_t length)
{
    for (size_t i = 0; i < length && at < end; i++)
        *at++ = (char)(text[i] == '/' ? '_' : text[i]);
    return at;
}

static char *put_number(char *at, const char *end, uint64_t number)
{
    char digits[20], *first = digits + sizeof digits;

    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    return put_text(at, end, first, (size_t)(digits + sizeof digits - first));
}

static bool skip(const char **format, const char *keyword)
{
    bool is_there = **format == '$' && !strncasecmp(*format, keyword, strlen(keyword));

    *format += is_there ? strlen(keyword) : 0;
    return is_there;
}

void file_name_make(struct file_name *name, const char *format, const char *stem, unsigned thread,
                    uint64_t number)
{
    char *at = name->text, *end = name->text + sizeof name->text - 1;
    const char *slash = format ? strrchr(format, '/') : NULL;

    for (format = slash ? slash + 1 : format ? format : DEFAULT_FORMAT; *format;) {
        if (skip(&format, "$jobname"))
            at = put_text(at, end, stem, strlen(stem));
        else if (skip(&format, "$jobnum"))
            at = put_number(at, end, thread);
        else if (skip(&format, "$filenum"))
            at = put_number(at, end, number);
        else
            at = put_text(at, end, format++, 1);
    }
    *at = '\0';
}

bool file_format_has(const char *format, const char *keyword)
{
    return !format || strcasestr(format, keyword);
}

bool job_shares_files(const Iolab__Job *job)
{
    return job->filename || !file_format_has(job->filename_format, "$jobnum");
}
