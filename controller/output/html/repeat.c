#include "controller/output/html/repeat.h"

#include "common/units.h"
#include "controller/model/bisection.h"
#include "controller/output/html/markup.h"
#include "controller/output/text/setup.h"

#define WIDTH 90
#define BLOCKS_SHOWN 3

/* The runs that one command repeats. */
struct block {
    const char *command;
    const struct run *latest;
    struct text numbers;
};

static const char *bisect_command(const struct run *run)
{
    return properties_get(run->labels, LABEL_OF_COMMAND);
}

/* The latest run's comes first. An import has none. */
static struct map find_blocks(const struct provenance *provenance, struct arena *arena)
{
    struct map blocks = {0};

    for (size_t i = provenance->runs.count; i-- > 0;) {
        const struct run *run = &provenance->runs.list[i].run;
        const char *command =
            bisect_command(run) ? bisect_command(run) : setup_spell_command(run, WIDTH, arena);
        struct block *block =
            command ? MAP_ITEM(&blocks, struct block, TUPLE(command), arena) : NULL;

        if (!block)
            continue;
        block->command = command;
        block->latest = block->latest ? block->latest : run;
        text_join(&block->numbers, ", ", run->number);
    }
    return blocks;
}

static void put_block(const struct report *report, struct block *block, struct text *out,
                      struct arena *arena)
{
    const char *numbers = text_finish(&block->numbers, arena),
               *targets = setup_spell_targets(report->dataset, block->latest, arena);

    if (report->provenance.runs.count > 1)
        markup(out, "<h3>%s: run %s</h3>\n", block->latest->plan, numbers);
    if (bisect_command(block->latest))
        markup(out, "<p class=\"note\">Run this in a clone of the repository.</p>\n");
    if (targets)
        markup(out,
               "<p class=\"note\">It names its disks, so say where yours are: add "
               "<code>%s</code> after <code>iolab run</code>.</p>\n",
               targets);
    markup(out, "<pre>%s</pre>\n", block->command);
}

void repeat_put(const struct report *report, struct text *out)
{
    struct arena arena = {0};
    struct map blocks = find_blocks(&report->provenance, &arena);
    bool has_imports = false;

    if (blocks.count)
        markup(out,
               "<p class=\"note\">With iolab installed, paste this into a shell, in a "
               "directory on the disk that is to be tested.%s</p>\n",
               report->conditions.count ? " It repeats the whole run, whatever --where left out."
                                        : "");
    for (size_t i = 0; i < blocks.count; i++) {
        if (i == BLOCKS_SHOWN)
            markup(out, "<details><summary>And %s more</summary>\n",
                   decimal((int64_t)(blocks.count - i)).text);
        put_block(report, blocks.items[i], out, &arena);
    }
    if (blocks.count > BLOCKS_SHOWN)
        markup(out, "</details>\n");
    FOR_EACH (one, report->provenance.runs)
        has_imports |= one->run.tool != TOOL_IOLAB;
    if (has_imports)
        markup(out, "<p class=\"note\">There is no command for a run that was imported from "
                    "another tool.</p>\n");
    arena_free(&arena);
}
