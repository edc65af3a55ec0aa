#include "controller/output/html/markup.h"

#include <stdarg.h>
#include <string.h>

#include "common/units.h"
#include "controller/output/text/cells.h"

static void put_text(const char *text, struct text *out)
{
    struct text safe = {0};

    cell_escape_all_but_lines(text, &safe);
    for (const char *at = text_string(&safe); *at; at++)
        text_printf(out, strchr("<>&\"", *at) ? "&#%d;" : "%c", *at);
    text_free(&safe);
}

void markup(struct text *out, const char *pattern, ...)
{
    va_list texts;

    va_start(texts, pattern);
    for (const char *hole; (hole = strstr(pattern, "%s")); pattern = hole + 2) {
        text_append(out, pattern, (size_t)(hole - pattern));
        put_text(va_arg(texts, const char *), out);
    }
    va_end(texts);
    text_printf(out, "%s", pattern);
}

void markup_paragraphs(struct text *out, struct words sentences)
{
    FOR_EACH (sentence, sentences)
        markup(out, "<p>%s</p>\n", *sentence);
}

void markup_some(struct text *out, struct words sentences, size_t most)
{
    if (sentences.count <= most + 1) {
        markup_paragraphs(out, sentences);
        return;
    }
    markup_paragraphs(out, (struct words){sentences.list, most});
    markup(out, "<details><summary>And %s more</summary>\n",
           decimal((int64_t)(sentences.count - most)).text);
    markup_paragraphs(out, (struct words){sentences.list + most, sentences.count - most});
    markup(out, "</details>\n");
}
