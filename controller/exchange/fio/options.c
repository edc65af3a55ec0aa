#include "controller/exchange/fio/options.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "common/units.h"
#include "controller/exchange/merge.h"
#include "controller/plan/fio_names.h"
#include "controller/plan/options.h"

bool fio_value_read(const struct option *option, const char *text, struct value *value,
                    const char **note, struct arena *arena)
{
    struct machine_sizes machine = own_machine_sizes();
    struct error ignored;

    /* An import must never make iolab read a file that it names. */
    return option->type != &iolog_type &&
           !value_read(option, text, &machine, arena, value, note, &ignored) && !value->per_machine;
}

static bool asks_for_nothing(const struct option *option, const char *text)
{
    return text_equal(option->fallback, text) ||
           (option->spellings && words_contain(option->spellings[0], text) && option->fallback);
}

/* A value that iolab would read otherwise than fio does, or not at all, is kept as written. */
static void add_option(struct job *job, const char *name, const char *text, struct arena *arena)
{
    const struct option *option = option_find(name);
    const char *note = NULL;
    struct error ignored;
    struct value value;
    bool understood;

    if (option ? (option->traits & (NO_SWEEP | LATE)) == NO_SWEEP
               : !fio_name_judge(name, *text ? text : NULL, &ignored))
        return;
    if (option && option->traits & LATE && asks_for_nothing(option, text))
        return;
    option = option && option->traits & LATE ? NULL : option;
    name = option ? option->name : arena_strdup(arena, name);
    text = *text ? arena_strdup(arena, text) : "1";
    understood = option && fio_value_read(option, text, &value, &note, arena) && !note;
    if (!understood)
        value = (struct value){.text = text};
    text = value.is_number ? arena_strdup(arena, decimal((int64_t)value.number).text) : value.text;
    properties_set(&job->params, name, text, arena)->is_number = value.is_number;
    properties_set(&job->options, name,
                   understood && option_is_default(option, &value) ? NULL : value.text, arena);
}

struct job fio_options_read(struct properties written, struct arena *arena)
{
    struct job job = {0};
    size_t kept = 0;

    FOR_EACH (one, written)
        add_option(&job, one->name, one->value, arena);
    /* Defaults are dropped only now, since one may have overridden the same option's alias. */
    FOR_EACH (one, job.options)
        if (one->value)
            job.options.list[kept++] = *one;
    job.options.count = kept;
    return job;
}

const char *fio_options_target(struct properties written, struct arena *arena)
{
    const char *file = properties_get(written, "filename");
    const char *directory = properties_get(written, "directory");

    if (!file || *file != '/')
        return directory ? arena_strdup(arena, directory) : NULL;
    if (text_starts_with(file, "/dev/") && !text_starts_with(file, "/dev/shm/"))
        return arena_strdup(arena, file);
    return arena_strndup(arena, file, MAX((size_t)(strrchr(file, '/') - file), 1));
}

bool fio_pattern_has(const char *rw, enum direction direction)
{
    rw = !rw ? "" : text_starts_with(rw, "rand") ? rw + strlen("rand") : rw;
    if (direction == DIR_READ)
        return !text_starts_with(rw, "write");
    return direction != DIR_WRITE || text_starts_with(rw, "readwrite") ||
           (*rw && !text_starts_with(rw, "read"));
}

/* NAN if its value is no number. */
static double param_number(struct properties params, const char *name, double fallback)
{
    FOR_EACH (param, params)
        if (!strcmp(param->name, name))
            return param->is_number ? strtod(param->value, NULL) : (double)NAN;
    return fallback;
}

bool fio_options_fit(struct properties params, struct imported_results results, double thread_ns)
{
    double threads = fmax(param_number(params, "numjobs", 1), 1), longest = 0;
    bool sizes_vary = properties_get(params, "bsrange") || properties_get(params, "bssplit");
    bool has_wrong_size = false;

    if (properties_get(params, "read_iolog"))
        return true;
    FOR_EACH (result, results) {
        enum direction direction = (enum direction)(result->operation - operations);
        double ratio = result->figures[METRIC_BYTES] / result->figures[METRIC_OPS] /
                       param_number(params, "bs", 4096);

        if (!fio_pattern_has(properties_get(params, "rw"), direction) &&
            !(direction == DIR_READ && properties_get(params, "verify")))
            return false;
        if (!sizes_vary && (direction == DIR_READ || direction == DIR_WRITE))
            has_wrong_size |= ratio > 1.5 || ratio < 1 / 1.5;
        longest = fmax(longest, result->figures[METRIC_DURATION]);
    }
    /* Sizes can be off for other reasons, so there must also have been more threads than it has. */
    return !(has_wrong_size && thread_ns > 1.1 * threads * longest);
}

bool fio_option_is_work(const char *name)
{
    const struct option *option = option_find(name);

    return !option || option->traits & LATE || !(option->traits & NOT_WORK);
}

/* Keys are stored, so the text that is hashed must never change. */
const char *fio_case_key(const struct run_case *which, struct arena *arena)
{
    struct text text = {0};
    struct arena scratch = {0};
    uint64_t hash;

    text_printf(&text, "[\"fio\"");
    for (size_t i = 0; i < which->job_count; i++) {
        struct properties work = {0};

        FOR_EACH (option, which->jobs[i].options)
            if (fio_option_is_work(option->name))
                *ARENA_PUSH(&scratch, work.list, work.count) = *option;
        text_join(&text, ",", options_as_key(work, &scratch));
    }
    text_printf(&text, "]");
    hash = XXH3_64bits(text.data, text.length);
    text_free(&text);
    arena_free(&scratch);
    return arena_printf(arena, "%016" PRIx64, hash);
}
