#include "controller/output/text/setup.h"

#include <ctype.h>
#include <string.h>

#include "common/units.h"
#include "controller/output/text/cells.h"
#include "controller/output/text/sentences.h"

/* How an option reads in a job's sentence. `%s` is its value. */
static const struct clause {
    const char *option, *words;
    bool is_size;
    const char *words_for_one; /* if those are others */
} clauses[] = {
    {"direct", .words = "bypassing the page cache (O_DIRECT)"},
    {"ioengine", .words = "through %s"},
    {"iodepth", .words = "with %s requests in flight"},
    {"numjobs", .words = "in %s threads"},
    {"nrfiles", .words = "on %s files"},
    {"size", "over %s of data", .is_size = true},
    {"filesize", "in files of %s", .is_size = true},
    {"fsync", "with an fsync after every %s writes",
     .words_for_one = "with an fsync after each write"},
    {"fdatasync", "with an fdatasync after every %s writes",
     .words_for_one = "with an fdatasync after each write"},
    {"rate", "held to %s a second", .is_size = true},
    {"rate_iops", .words = "held to %s a second"},
    {"runtime", .words = "for up to %s"},
    {"mkfs", .words = "on %s"},
};

/* "1 MiB" for 1m, which a stranger would take for a minute. Anything but a size stays as it is. */
static const char *spell_amount(const char *value, struct arena *arena)
{
    int digits = (int)strspn(value, "0123456789");
    const char *suffix = value + digits;

    if (digits && !*suffix)
        return arena_printf(arena, "%s bytes", value);
    if (digits && !suffix[1] && strchr("kmgt", *suffix))
        return arena_printf(arena, "%.*s %ciB", digits, value, toupper((unsigned char)*suffix));
    return value;
}

static bool is_swept(const struct job *job, const char *option)
{
    FOR_EACH (level, job->levels)
        if (text_ends_with(level->name, option) &&
            (!strcmp(level->name, option) ||
             level->name[strlen(level->name) - strlen(option) - 1] == '.'))
            return true;
    return false;
}

static const char *fixed(const struct job *job, const char *option, const char *otherwise)
{
    const char *value = properties_get(job->options, option);

    return is_swept(job, option) ? NULL : value ? value : otherwise;
}

static void say_pattern(const struct job *job, struct text *out, struct arena *arena)
{
    const char *rw = fixed(job, "rw", "read"), *bs = fixed(job, "bs", "4k");
    bool is_random = rw && text_starts_with(rw, "rand");
    const char *what = !rw                                           ? "I/O"
                       : strstr(rw, "trim")                          ? "trims"
                       : strstr(rw, "rw") || strstr(rw, "readwrite") ? "reads and writes"
                       : strstr(rw, "write")                         ? "writes"
                                                                     : "reads";

    text_printf(out, "does %s%s", !rw ? "" : is_random ? "random " : "sequential ", what);
    if (bs && !properties_get(job->options, "bsrange") && !properties_get(job->options, "bssplit"))
        text_printf(out, " of %s", spell_amount(bs, arena));
}

/* Of a job that has no pattern of its own; or NULL. */
static const char *other_work(const struct job *job)
{
    const char *engine = properties_get(job->options, "ioengine");

    if (engine && is_swept(job, "ioengine") && text_starts_with(engine, "file"))
        return "works on whole files";
    return text_equal(engine, "filecreate")             ? "creates files"
           : text_equal(engine, "filestat")             ? "calls stat on files"
           : text_equal(engine, "filedelete")           ? "deletes files"
           : properties_get(job->options, "read_iolog") ? "replays a log of I/O"
                                                        : NULL;
}

static void say_clause(const struct clause *clause, const char *value, struct text *out,
                       struct arena *arena)
{
    const char *words =
        clause->words_for_one && text_equal(value, "1") ? clause->words_for_one : clause->words;
    const char *hole = strstr(words, "%s");

    if (!value || text_equal(value, "0"))
        return;
    text_printf(out, ", %.*s", (int)strcspn(words, "%"), words);
    if (hole)
        text_printf(out, "%s%s", clause->is_size ? spell_amount(value, arena) : value, hole + 2);
}

static const char *spell_job(const struct batch *batch, struct arena *arena)
{
    const struct job *job = batch->job;
    const char *program = properties_get(job->options, "program"), *work = other_work(job);
    struct text out = {0};

    text_printf(&out, "The job %s ", job->name);
    if (program) {
        text_printf(&out, "runs `%s", strchr(program, '/') ? strrchr(program, '/') + 1 : program);
        text_join(&out, fixed(job, "arguments", NULL) ? " " : "",
                  fixed(job, "arguments", NULL) ? fixed(job, "arguments", "") : "");
        text_printf(&out, "`");
    } else if (work) {
        text_printf(&out, "%s", work);
    } else {
        say_pattern(job, &out, arena);
    }
    for (size_t i = program ? 2 : 0; i < COUNT_OF(clauses); i++)
        say_clause(&clauses[i], fixed(job, clauses[i].option, NULL), &out, arena);
    text_printf(&out, ".");
    return text_finish(&out, arena);
}

/* Some of fio's formats keep none, and then the defaults would be a guess. */
static bool has_known_options(const struct batch *batch)
{
    return batch->run->tool == TOOL_IOLAB ||
           (batch->run->tool == TOOL_FIO && batch->job->options.count);
}

/* A job of one name may be another in another plan, and then it gets a sentence for each. */
struct words setup_spell_jobs(const struct dataset *dataset, size_t most, struct arena *arena)
{
    struct words said = {0};
    struct map jobs = {0}, seen = {0};

    FOR_EACH (batch, *dataset) {
        bool is_new = has_known_options(batch) &&
                      map_add(&jobs, TUPLE(batch->job->name, batch->run->plan_key), arena);
        const char *sentence = is_new ? spell_job(batch, arena) : NULL;

        if (sentence && map_add(&seen, TUPLE(sentence), arena) && seen.count <= most)
            *ARENA_PUSH(arena, said.list, said.count) = sentence;
    }
    if (seen.count > most)
        *ARENA_PUSH(arena, said.list, said.count) = arena_printf(
            arena, "And %zu more job%s.", seen.count - most, plural(seen.count - most));
    return said;
}

struct words setup_spell_machines(const struct provenance *provenance, struct arena *arena)
{
    struct words said = {0};

    FOR_EACH (kind, provenance->kinds) {
        const char *parts[] = {kind->system, kind->arch, kind->cpu, kind->filesystems};
        struct text out = {0};

        for (size_t i = 0; i < COUNT_OF(parts); i++)
            if (parts[i] && *parts[i])
                text_join(&out, ", ", parts[i]);
        *ARENA_PUSH(arena, said.list, said.count) =
            arena_printf(arena, "%s: %s.", spell_mention(kind->machines, arena),
                         out.length ? text_string(&out) : "nothing is known of it");
        text_free(&out);
    }
    return said;
}

struct shell_lines {
    struct text *out;
    size_t width, used;
};

/* Returns how many bytes of the word fit in `room` once they are quoted: at least a character. */
static size_t quote_piece(const char *word, size_t room, struct text *piece)
{
    struct arena arena = {0};
    size_t length = MIN(strlen(word), room);

    for (;; length--) {
        const char *space = word[length] ? memrchr(word, ' ', length) : NULL;

        if (space && space > word + length / 2)
            length = (size_t)(space + 1 - word);
        while (length > 1 && (word[length] & 0xc0) == 0x80)
            length--;
        piece->length = 0;
        text_shell_word(piece, arena_strndup(&arena, word, length));
        if (piece->length <= room || length <= 1)
            break;
    }
    arena_free(&arena);
    return length;
}

/* A word that is longer than a line is quoted in pieces, which the shell joins again. */
static void put_word(struct shell_lines *lines, const char *word)
{
    struct text piece = {0};

    text_shell_word(&piece, word);
    if (lines->used && lines->used + piece.length + 3 > lines->width) {
        text_printf(lines->out, " \\\n ");
        lines->used = 1;
    }
    text_printf(lines->out, "%s", lines->used ? " " : "");
    lines->used += lines->used > 0;
    do {
        word += quote_piece(word, lines->width - MIN(lines->used + 2, lines->width - 1), &piece);
        text_printf(lines->out, "%s%s", piece.data, *word ? "\\\n" : "");
        lines->used = *word ? 0 : lines->used + piece.length;
    } while (*word);
    text_free(&piece);
}

void setup_wrap_command(struct words environment, struct words command, size_t width,
                        struct text *out)
{
    struct shell_lines lines = {out, width, 0};

    if (environment.count)
        put_word(&lines, "env");
    FOR_EACH (word, environment)
        put_word(&lines, *word);
    FOR_EACH (word, command)
        put_word(&lines, *word);
}

/* Without its comments. No line of it can be the one that ends it. */
static void put_plan(const char *text, size_t length, struct text *out, struct arena *arena)
{
    char *rest = arena_strndup(arena, text, MIN(length, strlen(text)));

    text_printf(out, " \\\n  <<'#END'\n");
    for (char *line; (line = strsep(&rest, "\n"));)
        if (*(line = text_trim(line)) && !strchr("#;", *line))
            text_printf(out, "%s\n", line);
    text_printf(out, "#END");
}

/* The first release kept no recipe, so there its plan's text has to do. */
const char *setup_spell_command(const struct run *run, size_t width, struct arena *arena)
{
    struct recipe recipe = run->inquiry.recipe;
    struct words command = {0};
    struct text out = {0}, safe = {0};

    if (run->tool != TOOL_IOLAB || !run->plan_text)
        return NULL;
    if (!recipe.arguments.count)
        recipe = (struct recipe){.arguments = {(const char *[]){"-"}, 1}, .plan_bytes = SIZE_MAX};
    *ARENA_PUSH(arena, command.list, command.count) = "iolab";
    *ARENA_PUSH(arena, command.list, command.count) = "run";
    *ARENA_PUSH(arena, command.list, command.count) =
        run->inquiry.is_auto ? "--repeat=auto" : arena_printf(arena, "--repeat=%u", run->rounds);
    FOR_EACH (word, recipe.arguments)
        *ARENA_PUSH(arena, command.list, command.count) = *word;
    setup_wrap_command(recipe.environment, command, width, &out);
    if (recipe.plan_bytes)
        put_plan(run->plan_text, recipe.plan_bytes, &out, arena);
    cell_escape_all_but_lines(text_finish(&out, arena), &safe);
    return text_finish(&safe, arena);
}

const char *setup_spell_targets(const struct dataset *dataset, const struct run *run,
                                struct arena *arena)
{
    struct text flags = {0};
    struct map seen = {0};

    FOR_EACH (batch, *dataset) {
        const char *targets = properties_get(batch->job->options, "target");
        char *rest = targets && batch->run->id == run->id ? arena_strdup(arena, targets) : NULL;

        for (const char *target; (target = strsep(&rest, ":"));)
            if (map_add(&seen, TUPLE(target), arena))
                text_join(&flags, " ", arena_printf(arena, "--dir %s=PATH", target));
    }
    return seen.count ? text_finish(&flags, arena) : NULL;
}
