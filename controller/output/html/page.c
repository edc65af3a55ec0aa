#include "controller/output/html/page.h"

#include <string.h>

#include "common/embedded.h"
#include "controller/output/text/headlines.h"

#define FOLDER "controller/output/html/page/"
#define NUMBERS JSON_REAL_PRECISION(7)

static void put_text(const char *text, struct text *out)
{
    for (; *text; text++)
        text_printf(out, strchr("<>&\"", *text) ? "&#%d;" : "%c", *text);
}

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

/* "Run 3 of locked-buffers", or "12 runs of disk-survey and others". */
static const char *title_of(const struct provenance *provenance, struct arena *arena)
{
    const struct run *last =
        provenance->runs.count ? &provenance->runs.list[provenance->runs.count - 1].run : NULL;
    bool one_plan = true;

    FOR_EACH (one, provenance->runs)
        one_plan &= !strcmp(one->run.plan, last->plan);
    if (provenance->runs.count == 1)
        return arena_printf(arena, "Run %s of %s", last->number, last->plan);
    return arena_printf(arena, "%zu runs of %s%s", provenance->runs.count,
                        last ? last->plan : "nothing", one_plan ? "" : " and others");
}

static void fill_in(const char *name, const struct report *report, const char *title,
                    struct words findings, struct text *out)
{
    if (!strcmp(name, "data")) {
        json_t *data = page_data(report, title, findings);

        json_dump_callback(data, put_json, out, JSON_COMPACT | NUMBERS);
        json_decref(data);
    } else if (!strcmp(name, "title")) {
        put_text(title, out);
    } else if (!strcmp(name, "findings")) {
        FOR_EACH (finding, findings) {
            text_printf(out, "<li>");
            put_text(*finding, out);
            text_printf(out, "</li>\n");
        }
    } else {
        text_printf(out, "%s", embedded_text(strcmp(name, "chart.js") ? FOLDER : "", name, ""));
    }
}

void page_write(const struct report *report, struct text *out)
{
    const char *rest = embedded_text(FOLDER, "page", ".html");
    struct arena arena = {0};
    const char *title = title_of(&report->provenance, &arena);
    const struct run *latest = &report->provenance.runs.list[report->provenance.runs.count - 1].run;
    struct words findings = headlines_make(report->effects, report->summary,
                                           latest->inquiry.question, report->is_whole_run, &arena);

    for (const char *hole; (hole = strstr(rest, "{{")); rest = strstr(hole, "}}") + 2) {
        text_append(out, rest, (size_t)(hole - rest));
        fill_in(arena_strndup(&arena, hole + 2, strcspn(hole + 2, "}")), report, title, findings,
                out);
    }
    text_printf(out, "%s", rest);
    arena_free(&arena);
}
