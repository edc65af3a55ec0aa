/* Standard error: messages, and a progress line that keeps out of their way. */
#pragma once

#include <stdint.h>

#include "proto/error.h"

/* One line. Control characters in it are written as escapes. */
void console_say(const char *format, ...) PRINTF(1);

/*
 * On a terminal this rewrites one line, cut to the terminal's width. Elsewhere it prints a line now
 * and then.
 */
void console_progress(const char *line);
void console_end_progress(void);
