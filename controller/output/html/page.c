#include "controller/output/html/page.h"

#include <string.h>

#include "common/embedded.h"
#include "controller/output/html/data.h"
#include "controller/output/html/markup.h"
#include "controller/output/html/opening.h"
#include "controller/output/html/repeat.h"
#include "proto/bounds.h"

#define FOLDER "controller/output/html/page/"
#define NUMBERS JSON_REAL_PRECISION(7)

/* With no '<', nothing in it can end the script that holds it. */
static int put_json(const char *bytes, size_t size, void *out)
{
    for (const char *end = bytes + size, *sign; bytes < end; bytes = sign + 1) {
        sign = memchr(bytes, '<', (size_t)(end - bytes));
        text_append(out, bytes, (size_t)((sign ? sign : end) - bytes));
        if (!sign)
            break;
        text_printf(out, "\\u003c");
    }
    return 0;
}

static void put_data(const struct report *report, const struct account *account, struct text *out)
{
    json_t *data = page_data(report, account->leads_with_stalls);

    json_dump_callback(data, put_json, out, JSON_COMPACT | NUMBERS);
    json_decref(data);
}

static void fill_in(const char *name, const struct report *report, const struct account *account,
                    struct text *out, struct arena *arena)
{
    if (text_equal(name, "title"))
        markup(out, "%s", opening_title(report, arena));
    else if (text_equal(name, "version"))
        markup(out, "%s", IOLAB_VERSION);
    else if (text_equal(name, "header"))
        opening_put_header(report, out);
    else if (text_equal(name, "opening"))
        opening_put(report, account, out);
    else if (text_equal(name, "repeat"))
        repeat_put(report, out);
    else if (text_equal(name, "data"))
        put_data(report, account, out);
    else
        text_printf(out, "%s", embedded_text(text_equal(name, "chart.js") ? "" : FOLDER, name, ""));
}

void page_write(const struct report *report, struct text *out)
{
    const char *rest = embedded_text(FOLDER, "page", ".html");
    struct arena arena = {0};
    struct account account = account_make(report, EFFECTS_IN_OPENING, &arena);

    for (const char *hole; (hole = strstr(rest, "{{")); rest = strstr(hole, "}}") + 2) {
        text_append(out, rest, (size_t)(hole - rest));
        fill_in(arena_strndup(&arena, hole + 2, strcspn(hole + 2, "}")), report, &account, out,
                &arena);
    }
    text_printf(out, "%s", rest);
    arena_free(&arena);
}
