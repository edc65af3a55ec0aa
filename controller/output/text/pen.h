/* Drawing on a terminal, for the live view. */
#pragma once

#include "controller/output/text/live.h"

#define PLAIN ""
#define BOLD "1"
#define DIM "2"
#define RED "1;31"
#define GREEN "32"
#define YELLOW "33"
#define CYAN "36"

/* Writes lines that never reach the last column, where a terminal would wrap. */
struct pen {
    struct screen screen;
    struct text *out;
    struct arena arena;
    size_t width, used, lines_left;
    size_t name_width;
};

/* Takes `width` columns; or if that is 0, as many as the words need. */
void pen_put(struct pen *pen, const char *style, const char *words, size_t width);
void pen_put_bar(struct pen *pen, const char *style, double part, size_t width);
void pen_end_line(struct pen *pen);
