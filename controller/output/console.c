#include "controller/output/console.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "controller/output/cells.h"
#include "proto/units.h"

#define PLAIN_PROGRESS_INTERVAL (10 * SECOND)
#define CLEAR_LINE "\r\033[K"

/* There is one standard error, so this is the state of the process. */
static bool line_is_open;
static uint64_t next_plain_line;

void console_end_progress(void)
{
    if (line_is_open)
        fputs(CLEAR_LINE, stderr);
    line_is_open = false;
}

void console_say(const char *format, ...)
{
    struct text safe = {0};
    va_list arguments;
    char *said;

    va_start(arguments, format);
    if (vasprintf(&said, format, arguments) >= 0) {
        cell_escape_controls(said, &safe);
        free(said);
    }
    va_end(arguments);
    console_end_progress();
    fflush(stdout); /* so that the two keep their order where they go to one place */
    fprintf(stderr, "%s\n", text_string(&safe));
    text_free(&safe);
}

static void rewrite_line(const char *line)
{
    struct winsize size = {0};
    struct text safe = {0};
    size_t room = !ioctl(STDERR_FILENO, TIOCGWINSZ, &size) && size.ws_col ? size.ws_col : 80;

    cell_escape_controls(line, &safe);
    /* A line that wrapped could not be rewritten. */
    while (safe.length && cell_width(safe.data) >= room) {
        while ((safe.data[--safe.length] & 0xc0) == 0x80)
            continue;
        safe.data[safe.length] = '\0';
    }
    fprintf(stderr, CLEAR_LINE "%s", text_string(&safe));
    line_is_open = true;
    text_free(&safe);
}

void console_progress(const char *line)
{
    const char *terminal = getenv("TERM");
    uint64_t now = monotonic_ns();

    if (isatty(STDERR_FILENO) && !(terminal && !strcmp(terminal, "dumb"))) {
        rewrite_line(line);
    } else if (!next_plain_line) {
        next_plain_line = now + SECOND;
    } else if (now >= next_plain_line) {
        next_plain_line = now + PLAIN_PROGRESS_INTERVAL;
        console_say("%s", line);
    }
}
