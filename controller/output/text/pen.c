#include "controller/output/text/pen.h"

#include "controller/output/text/cells.h"

void pen_put(struct pen *pen, const char *style, const char *words, size_t width)
{
    size_t room = width ? MIN(width, pen->width - pen->used) : pen->width - pen->used, taken;
    bool styled = *style && pen->screen.has_colour;
    struct text safe = {0};

    if (!room || !pen->lines_left)
        return;
    cell_escape_controls(words, &safe);
    cell_shorten(&safe, room, pen->screen.has_unicode ? "…" : ">");
    taken = cell_width(text_string(&safe));
    if (styled)
        text_printf(pen->out, "\033[%sm", style);
    text_printf(pen->out, "%s%s%*s", text_string(&safe), styled ? "\033[m" : "",
                width ? (int)(room - taken) : 0, "");
    pen->used += width ? room : taken;
    text_free(&safe);
}

void pen_end_line(struct pen *pen)
{
    if (pen->lines_left) {
        text_printf(pen->out, "\n");
        pen->lines_left--;
    }
    pen->used = 0;
}

void pen_put_bar(struct pen *pen, const char *style, double part, size_t width)
{
    size_t filled = (size_t)(MIN(part, 1) * (double)width);
    struct text full = {0}, empty = {0};

    for (size_t i = 0; i < width; i++) {
        if (i < filled)
            text_printf(&full, "%s", pen->screen.has_unicode ? "━" : "#");
        else
            text_printf(&empty, "%s", pen->screen.has_unicode ? "┄" : "-");
    }
    pen_put(pen, style, text_finish(&full, &pen->arena), 0);
    pen_put(pen, DIM, text_finish(&empty, &pen->arena), 0);
}
