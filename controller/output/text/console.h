/* Standard error: messages, and a picture of progress that keeps out of their way. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/error.h"

/* Call the first before anything is printed. The second fails if any standard output was lost. */
void console_watch_output(void);
int console_finish_output(struct error *err);

/* One line. Control characters in it are written as escapes. */
void console_say(const char *format, ...) PRINTF(1);

struct screen {
    size_t columns, rows;
    bool has_colour;
    bool has_unicode;
};

/* False unless it is a terminal that can be drawn on, with this process in its foreground. */
bool console_screen(struct screen *screen);

/*
 * Fills the screen with a frame, whose lines fit it, end with newlines and are written as they are.
 * Erasing it, or saying anything, brings back what was there.
 */
void console_draw(const char *frame);
void console_erase(void);

/* Where there is no screen: prints the line now and then. */
void console_progress(const char *line);
