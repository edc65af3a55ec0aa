#include "controller/fio/globals.h"

#include <string.h>

#include "controller/fio/settings.h"
#include "controller/plan/options.h"
#include "proto/clock.h"
#include "proto/job.h"

#define MOST_SECTIONS 64

/* What a job's figures say of it. Those of a direction that it lacks are 0. */
struct figures {
    double ops[2], bytes[2]; /* by DIR_READ and DIR_WRITE */
    double seconds;
    double busy_threads; /* on average */
    double depth;        /* 0 if fio does not say */
    double entries;
    bool sizes_vary, verifies;
};

static bool has_any(const json_t *written, const char *const *names)
{
    while (*names && !json_object_get(written, *names))
        names++;
    return *names != NULL;
}

static struct figures figures_of(const struct fio_evidence *evidence, const json_t *written)
{
    static const char *const unevenness[] = {"bsrange", "bssplit", "read_iolog", "verify", NULL};
    struct figures figures = {.entries = (double)evidence->entry_count,
                              .sizes_vary = has_any(written, unevenness),
                              .verifies = json_object_get(written, "verify") != NULL};

    for (size_t i = 0; i < json_array_size(evidence->results); i++) {
        const json_t *result = json_array_get(evidence->results, i);
        int place = words_find("read write", row_text(result, "direction"));

        figures.seconds = fmax(figures.seconds, row_number(result, "duration_ns") / SECOND);
        if (place >= 0) {
            figures.ops[place ? DIR_WRITE : DIR_READ] = row_number(result, "ops");
            figures.bytes[place ? DIR_WRITE : DIR_READ] = row_number(result, "bytes");
        }
    }
    figures.busy_threads = row_number(evidence->entry, "job_runtime") / 1000 / figures.seconds;
    if (!row_integer(evidence->entry, "latency_target"))
        figures.depth = (double)row_integer(evidence->entry, "latency_depth");
    return figures;
}

static bool rules_out_rw(const struct figures *figures, const struct value *value)
{
    return (figures->ops[DIR_READ] > 0 && !figures->verifies &&
            !fio_pattern_has(value->text, "read")) ||
           (figures->ops[DIR_WRITE] > 0 && !fio_pattern_has(value->text, "write"));
}

/* fio counts an operation as it is issued, and its bytes as it ends, so a queue's worth may lack.
 */
static bool rules_out_bs(const struct figures *figures, const struct value *value)
{
    double slack = figures->depth * fmax(figures->entries, ceil(figures->busy_threads));

    for (enum direction d = DIR_READ; d <= DIR_WRITE && !figures->sizes_vary; d++) {
        double size = (double)pair_value(value->message, d);

        if (size > 0 &&
            fabs(figures->bytes[d] / size - figures->ops[d]) > figures->ops[d] / 10 + slack)
            return true;
    }
    return false;
}

/* io_uring rounds the depth up to a power of two. */
static bool rules_out_depth(const struct figures *figures, const struct value *value)
{
    double depth = (double)value->number;

    return figures->depth > 0 && figures->depth != depth &&
           figures->depth != exp2(ceil(log2(depth)));
}

/* One entry is also what group_reporting makes of several threads. */
static bool rules_out_numjobs(const struct figures *figures, const struct value *value)
{
    return (double)value->number > figures->entries &&
           (figures->entries > 1 ||
            (figures->seconds >= 0.1 && fabs(figures->busy_threads - 1) < 0.02));
}

static bool exceeds(const struct figures *figures, const double *amounts, const struct value *rate)
{
    double threads = fmax(figures->entries, ceil(figures->busy_threads));

    for (enum direction d = DIR_READ; d <= DIR_WRITE; d++) {
        double limit = (double)pair_value(rate->message, d);

        if (limit > 0 && !figures->verifies && figures->ops[d] > 64 * threads &&
            amounts[d] > 2 * limit * threads * figures->seconds)
            return true;
    }
    return false;
}

static bool rules_out_rate(const struct figures *figures, const struct value *value)
{
    return exceeds(figures, figures->bytes, value);
}

static bool rules_out_rate_iops(const struct figures *figures, const struct value *value)
{
    return exceeds(figures, figures->ops, value);
}

/* A writer may go on syncing for any time. */
static bool rules_out_runtime(const struct figures *figures, const struct value *value)
{
    return value->number && !(figures->ops[DIR_WRITE] > 0) &&
           figures->seconds > 1.5 * (double)value->number / SECOND + 1;
}

static double measured_bs(const struct figures *figures)
{
    double size = (figures->bytes[DIR_READ] + figures->bytes[DIR_WRITE]) /
                  (figures->ops[DIR_READ] + figures->ops[DIR_WRITE]);

    return !figures->sizes_vary && fmod(size, 512) == 0 ? size : 0;
}

static double measured_depth(const struct figures *figures)
{
    return figures->depth;
}

static double measured_numjobs(const struct figures *figures)
{
    return figures->entries > 1 || fabs(figures->busy_threads - 1) < 0.02 ? figures->entries : 0;
}

static const struct check {
    const char *option;
    bool (*rules_out)(const struct figures *figures, const struct value *value);
    double (*measure)(const struct figures *figures); /* optional; 0 if it cannot */
} checks[] = {
    {"rw", rules_out_rw, NULL},
    {"bs", rules_out_bs, measured_bs},
    {"iodepth", rules_out_depth, measured_depth},
    {"numjobs", rules_out_numjobs, measured_numjobs},
    {"rate", rules_out_rate, NULL},
    {"rate_iops", rules_out_rate_iops, NULL},
    {"runtime", rules_out_runtime, NULL},
};

static bool is_ruled_out(const struct check *check, const struct figures *figures,
                         const json_t *inherited)
{
    const char *text = row_text(inherited, check->option), *note;
    struct machine_sizes machine = own_machine_sizes();
    struct arena arena = {0};
    struct error ignored;
    struct value value;
    bool ruled_out =
        *text &&
        !value_read(option_find(check->option), text, &machine, &arena, &value, &note, &ignored) &&
        !value.per_machine && check->rules_out(figures, &value);

    arena_free(&arena);
    return ruled_out;
}

static bool fits(const struct figures *figures, const json_t *inherited)
{
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        if (is_ruled_out(&checks[i], figures, inherited))
            return false;
    return true;
}

/* Makes unknown, in *agreed, whatever differs in another reading, which has all of its options. */
static void agree(json_t **agreed, json_t *reading)
{
    if (!*agreed)
        *agreed = json_copy(reading);
    for (void *at = json_object_iter(reading); at; at = json_object_iter_next(reading, at))
        if (!json_equal(json_object_iter_value(at),
                        json_object_get(*agreed, json_object_iter_key(at))))
            json_object_set_new(*agreed, json_object_iter_key(at), json_string(FIO_UNKNOWN));
}

/*
 * An option that comes again shows that a new section has begun. The job lies below one of them.
 * Returns what the places that fit its figures agree on, or NULL if none does.
 */
static json_t *inherit_by_section(const struct fio_document *document, const json_t *own,
                                  const struct figures *figures)
{
    json_t *above = json_object(), *section = json_object(), *agreed = NULL;
    size_t sections = 0;

    for (size_t i = 0; i < document->global_count; i++) {
        const struct fio_global *global = &document->globals[i];

        if (json_object_get(section, global->name)) {
            if (sections++ < MOST_SECTIONS && fits(figures, above))
                agree(&agreed, above);
            json_object_clear(section);
        }
        json_object_set_new(section, global->name, json_true());
        if (!json_object_get(own, global->name))
            json_object_set_new(above, global->name, json_string(global->value));
    }
    if (sections && fits(figures, above))
        agree(&agreed, above);
    json_decref(above);
    json_decref(section);
    return agreed;
}

static void replace_ruled_out(json_t *inherited, const struct figures *figures)
{
    for (const struct check *check = checks; check < checks + COUNT_OF(checks); check++) {
        double measured = check->measure ? check->measure(figures) : 0;

        if (is_ruled_out(check, figures, inherited) ||
            !strcmp(row_text(inherited, check->option), FIO_UNKNOWN))
            json_object_set_new(inherited, check->option,
                                measured > 0 ? json_sprintf("%.0f", measured)
                                             : json_string(FIO_UNKNOWN));
    }
}

static void note_changes(json_t *listed, const json_t *inherited, struct text *changed)
{
    for (void *at = json_object_iter(listed); at; at = json_object_iter_next(listed, at)) {
        const char *name = json_object_iter_key(at);
        const json_t *value = json_object_get(inherited, name);

        if (json_equal(json_object_iter_value(at), value))
            continue;
        text_join(changed, ", ", value ? "" : "no ");
        text_printf(changed, "%s%s%s", name, value ? "=" : "", row_text(inherited, name));
    }
}

void fio_globals_correct(json_t *written, const struct fio_document *document,
                         const struct fio_evidence *evidence, struct text *changed)
{
    json_t *own = json_object_get(evidence->entry, "job options"), *listed = json_copy(written);
    struct figures figures = figures_of(evidence, written);
    json_t *inherited = NULL;

    for (void *at = json_object_iter(own); at; at = json_object_iter_next(own, at))
        json_object_del(listed, json_object_iter_key(at));
    if (!evidence->is_last_job || !fits(&figures, listed))
        inherited = inherit_by_section(document, own, &figures);
    inherited = inherited ? inherited : json_copy(listed);
    json_object_del(inherited, "hostname");
    json_object_del(inherited, "port");
    replace_ruled_out(inherited, &figures);
    note_changes(listed, inherited, changed);
    if (changed->length) {
        json_object_clear(written);
        json_object_update(written, inherited);
        json_object_update(written, own);
    }
    json_decref(inherited);
    json_decref(listed);
}
