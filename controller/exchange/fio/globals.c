#include "controller/exchange/fio/globals.h"

#include "common/clock.h"
#include "controller/exchange/fio/options.h"
#include "controller/plan/options.h"
#include "proto/job.h"

#define MOST_SECTIONS 64
#define UNKNOWN "unknown" /* the value of an option that the figures do not decide */

/* What a job's results say about it. Those of a direction that it lacks are 0. */
struct figures {
    double ops[OPERATIONS], bytes[OPERATIONS];
    double seconds;
    double depth; /* 0 if fio does not say */
    double entries, most_threads;
    bool one_was_busy; /* its threads' time adds up to that of just one */
    bool sizes_vary, verifies;
};

static struct figures figures_of(const struct fio_job *job)
{
    const json_t *entry = job->list[0];
    struct figures figures = {.entries = (double)job->count,
                              .verifies = properties_get(job->options, "verify") != NULL};
    double busy_threads;

    figures.sizes_vary = figures.verifies || properties_get(job->options, "bsrange") ||
                         properties_get(job->options, "bssplit") ||
                         properties_get(job->options, "read_iolog");
    FOR_EACH (result, job->results) {
        figures.seconds = fmax(figures.seconds, result->figures[METRIC_DURATION] / SECOND);
        figures.ops[result->operation - operations] = result->figures[METRIC_OPS];
        figures.bytes[result->operation - operations] = result->figures[METRIC_BYTES];
    }
    busy_threads = member_number(entry, "job_runtime") / 1000 / figures.seconds;
    figures.most_threads = fmax(figures.entries, ceil(busy_threads));
    figures.one_was_busy = fabs(busy_threads - 1) < 0.02;
    if (!member_integer(entry, "latency_target"))
        figures.depth = (double)member_integer(entry, "latency_depth");
    return figures;
}

static bool rules_out_rw(const struct figures *figures, const struct value *value)
{
    return (figures->ops[DIR_READ] > 0 && !figures->verifies &&
            !fio_pattern_has(value->text, DIR_READ)) ||
           (figures->ops[DIR_WRITE] > 0 && !fio_pattern_has(value->text, DIR_WRITE));
}

/* fio counts an operation when it is issued and its bytes when it completes, hence the slack. */
static bool rules_out_bs(const struct figures *figures, const struct value *value)
{
    double slack = figures->depth * figures->most_threads;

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

/* A single entry proves nothing by itself, since group_reporting merges threads into one. */
static bool rules_out_numjobs(const struct figures *figures, const struct value *value)
{
    return (double)value->number > figures->entries &&
           (figures->entries > 1 || (figures->seconds >= 0.1 && figures->one_was_busy));
}

static bool exceeds(const struct figures *figures, const double *amounts, const struct value *rate)
{
    for (enum direction d = DIR_READ; d <= DIR_WRITE; d++) {
        double limit = (double)pair_value(rate->message, d);

        if (limit > 0 && !figures->verifies && figures->ops[d] > 64 * figures->most_threads &&
            amounts[d] > 2 * limit * figures->most_threads * figures->seconds)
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

/* Only for jobs that do not write: a final sync can outlast the runtime by any amount. */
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
    return figures->entries > 1 || figures->one_was_busy ? figures->entries : 0;
}

/* The options that figures can contradict. */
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
                         struct properties globals, struct arena *arena)
{
    const char *text = properties_get(globals, check->option), *note;
    struct value value;

    return text && *text &&
           fio_value_read(option_find(check->option), text, &value, &note, arena) &&
           check->rules_out(figures, &value);
}

static bool fits(const struct figures *figures, struct properties globals, struct arena *arena)
{
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        if (is_ruled_out(&checks[i], figures, globals, arena))
            return false;
    return true;
}

/* Adds one possible set of globals. An option on which it differs from earlier sets is unknown. */
static void add_possible(struct properties *inherited, struct properties possible, bool is_first,
                         struct arena *arena)
{
    FOR_EACH (one, possible) {
        bool agrees = is_first || text_equal(one->value, properties_get(*inherited, one->name));

        properties_set(inherited, one->name, agrees ? one->value : UNKNOWN, arena);
    }
}

/*
 * An option that is repeated shows where a new [global] section begins, and the job inherits from
 * the first N sections, for some N. Returns whether any N fits its figures.
 */
static bool inherit_by_section(const struct fio_job *job, struct properties listed,
                               const struct figures *figures, struct properties *inherited,
                               struct arena *arena)
{
    struct properties above = {0}, section = {0};
    size_t sections = 0, fitting = 0;

    FOR_EACH (global, listed) {
        if (properties_get(section, global->name)) {
            if (sections++ < MOST_SECTIONS && fits(figures, above, arena))
                add_possible(inherited, above, fitting++ == 0, arena);
            section.count = 0;
        }
        properties_set(&section, global->name, "", arena);
        if (!properties_get(job->own, global->name) && !fio_names_client(global->name))
            properties_set(&above, global->name, global->value, arena);
    }
    if (sections && fits(figures, above, arena))
        add_possible(inherited, above, fitting++ == 0, arena);
    return fitting > 0;
}

static void replace_ruled_out(struct properties *inherited, const struct figures *figures,
                              struct arena *arena)
{
    for (const struct check *check = checks; check < checks + COUNT_OF(checks); check++) {
        double measured = check->measure ? check->measure(figures) : 0;

        if (is_ruled_out(check, figures, *inherited, arena) ||
            text_equal(properties_get(*inherited, check->option), UNKNOWN))
            properties_set(inherited, check->option,
                           measured > 0 ? arena_printf(arena, "%.0f", measured) : UNKNOWN, arena);
    }
}

const char *fio_globals_correct(struct fio_job *job, struct properties listed, struct arena *arena)
{
    struct figures figures = figures_of(job);
    struct properties inherited = {0};
    struct text changes = {0};

    if ((job->is_last && fits(&figures, job->globals, arena)) ||
        !inherit_by_section(job, listed, &figures, &inherited, arena))
        add_possible(&inherited, job->globals, true, arena);
    replace_ruled_out(&inherited, &figures, arena);
    FOR_EACH (global, job->globals) {
        const char *value = properties_get(inherited, global->name);

        if (!text_equal(value, global->value))
            text_join(&changes, ", ",
                      value ? arena_printf(arena, "%s=%s", global->name, value)
                            : arena_printf(arena, "no %s", global->name));
    }
    if (!changes.length)
        return NULL;
    FOR_EACH (own, job->own)
        properties_set(&inherited, own->name, own->value, arena);
    job->options = inherited;
    return text_finish(&changes, arena);
}
