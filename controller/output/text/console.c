#include "controller/output/text/console.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "controller/output/text/cells.h"

#define PLAIN_PROGRESS_INTERVAL (10 * SECOND)
#define ERASE_RIGHT "\033[K"
#define ERASE_DOWN "\033[J"
#define OWN_SCREEN_ON "\033[?1049h"
#define OWN_SCREEN_OFF "\033[?1049l"
#define TO_CORNER "\033[H"
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

/* There is one standard error, so this is the state of the process. */
static volatile sig_atomic_t has_frame;
static uint64_t next_plain_line;
static int output_errno;

static ssize_t write_output(void *unused, const char *bytes, size_t size)
{
    (void)unused;
    if (!output_errno && file_write_all(STDOUT_FILENO, bytes, size))
        output_errno = errno;
    return output_errno ? 0 : (ssize_t)size;
}

/* stdio remembers that a write failed, but not why. */
void console_watch_output(void)
{
    stdout = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_output});
    setvbuf(stdout, NULL, isatty(STDOUT_FILENO) ? _IOLBF : _IOFBF, BUFSIZ);
}

int console_finish_output(struct error *err)
{
    fflush(stdout);
    if (output_errno && output_errno != EPIPE)
        return fail_code(err, output_errno, "cannot write the output");
    return 0;
}

/* A signal handler calls it too. */
void console_erase(void)
{
    if (has_frame && write(STDERR_FILENO, OWN_SCREEN_OFF, strlen(OWN_SCREEN_OFF)) > 0)
        has_frame = false;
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
    console_erase();
    fflush(stdout); /* so that the two keep their order where they go to one place */
    fprintf(stderr, "%s\n", text_string(&safe));
    text_free(&safe);
}

/* NULL if it is unset or empty. */
static const char *setting(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

/* Few terminals lack UTF-8, so only a locale that names another character set is believed. */
static bool takes_unicode(void)
{
    const char *locale = setting("LC_ALL");

    locale = locale ? locale : setting("LC_CTYPE");
    locale = locale ? locale : setting("LANG");
    return !locale || !strchr(locale, '.') || strcasestr(locale, "utf");
}

bool console_screen(struct screen *screen)
{
    const char *terminal = setting("TERM");
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    struct winsize size = {0};

    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) || (terminal && !strcmp(terminal, "dumb")) ||
        (foreground > 0 && foreground != getpgrp()))
        return false;
    *screen = (struct screen){size.ws_col ? size.ws_col : 80, size.ws_row ? size.ws_row : 24,
                              !setting("NO_COLOR"), takes_unicode()};
    return true;
}

/* The handler has been reset, so the signal then does what it would have. */
static void give_back_screen(int number)
{
    console_erase();
    raise(number);
}

static void take_screen(void)
{
    struct sigaction action = {.sa_handler = give_back_screen, .sa_flags = (int)SA_RESETHAND};

    sigaction(SIGTSTP, &action, NULL);
    sigaction(SIGQUIT, &action, NULL);
    has_frame = true;
    fputs(OWN_SCREEN_ON, stderr);
}

/*
 * On the alternate screen, since a terminal that is resized rewraps the main one, and may push part
 * of a frame out of reach.
 */
void console_draw(const char *frame)
{
    struct text out = {0};
    int lines = 0;

    if (!has_frame)
        take_screen();
    text_printf(&out, WRAP_OFF TO_CORNER);
    for (const char *end; (end = strchr(frame, '\n')); frame = end + 1)
        text_printf(&out, "%s%.*s" ERASE_RIGHT, lines++ ? "\n" : "", (int)(end - frame), frame);
    text_printf(&out, ERASE_DOWN WRAP_ON);
    fputs(out.data, stderr);
    text_free(&out);
}

void console_progress(const char *line)
{
    uint64_t now = monotonic_ns();

    if (!next_plain_line) {
        next_plain_line = now + SECOND;
    } else if (now >= next_plain_line) {
        next_plain_line = now + PLAIN_PROGRESS_INTERVAL;
        console_say("%s", line);
    }
}
