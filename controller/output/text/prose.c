/* The lines, paragraphs and lists that go with tables. */
#include "controller/output/text/table.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

char *prose_finish(const struct format *format, struct text *text, struct arena *arena)
{
    char *cell = text_finish(text, arena);

    if (!format->is_markdown)
        return cell;
    cell_escape_markdown(cell, text);
    return text_finish(text, arena);
}

size_t terminal_width(void)
{
    struct winsize size = {0};

    return !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_col ? size.ws_col : SIZE_MAX;
}

void prose_line(const struct format *format, const char *text_format, ...)
{
    struct arena arena = {0};
    struct text text = {0};
    va_list arguments;
    char *said;

    if (!format->for_people)
        return;
    va_start(arguments, text_format);
    if (vasprintf(&said, text_format, arguments) >= 0) {
        /* Newlines at its start are its own; any others came with someone's text. */
        size_t blank_lines = strspn(said, "\n");

        cell_escape_controls(said + blank_lines, &text);
        printf("%.*s%s\n", (int)blank_lines, said, prose_finish(format, &text, &arena));
        free(said);
    }
    va_end(arguments);
    arena_free(&arena);
}

/* Piped text is left in whole lines, for grep. */
static size_t prose_width(const struct format *format)
{
    if (format->is_markdown)
        return MAIL_WIDTH;
    return terminal_width() == SIZE_MAX ? SIZE_MAX : MIN(terminal_width(), 100);
}

void prose_wrap(char *prose, const char *mark, size_t width, bool is_markdown, struct text *out)
{
    size_t used = strlen(mark);

    text_printf(out, "%s", mark);
    for (const char *word, *space = ""; (word = strsep(&prose, " ")); space = " ") {
        /* A line that began with a sign or a digit could be taken for Markdown. */
        if (*space && used + 1 + cell_width(word) >= width &&
            (!is_markdown || isalpha((unsigned char)word[text_starts_with(word, "--") ? 2 : 0]))) {
            text_printf(out, "\n%*s", (int)strlen(mark), "");
            used = strlen(mark);
            space = "";
        }
        text_printf(out, "%s%s", space, word);
        used += strlen(space) + cell_width(word);
    }
    text_printf(out, "\n");
}

static void print_wrapped(const struct format *format, const char *mark, const char *prose)
{
    struct arena arena = {0};
    struct text text = {0};

    cell_escape_controls(prose, &text);
    prose_wrap(prose_finish(format, &text, &arena), mark, prose_width(format), format->is_markdown,
               &text);
    fputs(text_finish(&text, &arena), stdout);
    arena_free(&arena);
}

void prose_paragraph(const struct format *format, bool spaced, const char *text)
{
    if (!format->for_people)
        return;
    fputs(spaced ? "\n" : "", stdout);
    print_wrapped(format, "", text);
}

void prose_item(const struct format *format, const char *text)
{
    if (format->for_people)
        print_wrapped(format, "- ", text);
}

void prose_verbatim(const char *text)
{
    struct text safe = {0};

    cell_escape_all_but_lines(text, &safe);
    fputs(text_string(&safe), stdout);
    text_free(&safe);
}
