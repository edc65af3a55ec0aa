#include "controller/model/metric.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "common/suggest.h"
#include "common/text.h"
#include "proto/capture.h"
#include "proto/findings.h"

#define PHASE_METRIC(constant, phase)                                                           \
    [METRIC_PHASE + (constant)] = {"phase." phase, "the " phase " phase's time", QUANTITY_TIME, \
                                   .of_job = true, .source = SOURCE_PHASE,       .item = (phase)},

/* clang-format off */
const struct metric metrics[METRICS] = {
    [METRIC_BYTES_PER_S] = {"bytes_per_s", "throughput", QUANTITY_BYTES_PER_S,
                            .more_is_better = true, .needs_data = true},
    [METRIC_IOPS] = {"iops", "IOPS", QUANTITY_COUNT, .more_is_better = true},
    [METRIC_OPS] = {"ops", "the number of operations", QUANTITY_COUNT, .more_is_better = true},
    [METRIC_BYTES] = {"bytes", "the amount moved", QUANTITY_BYTES, .more_is_better = true},
    [METRIC_LAT_MEAN] = {"lat_mean_ns", "mean latency", .quantity = QUANTITY_TIME},
    [METRIC_LAT_P50] = {"lat_p50_ns", "median latency", .quantity = QUANTITY_TIME},
    [METRIC_LAT_P99] = {"lat_p99_ns", "p99 latency", .quantity = QUANTITY_TIME},
    [METRIC_LAT_P999] = {"lat_p999_ns", "p99.9 latency", .quantity = QUANTITY_TIME},
    [METRIC_LAT_MAX] = {"lat_max_ns", "the longest latency", .quantity = QUANTITY_TIME},
    [METRIC_SERVICE_P50] = {"service_p50_ns", "median service time", .quantity = QUANTITY_TIME},
    [METRIC_SERVICE_P99] = {"service_p99_ns", "p99 service time", .quantity = QUANTITY_TIME},
    [METRIC_DURATION] = {"duration_ns", "the duration", QUANTITY_TIME, .of_job = true},
    [METRIC_CPU_PER_OP] = {"cpu_ns_per_op", "CPU per operation", QUANTITY_TIME, .of_job = true},
    [METRIC_STALL_COUNT] = {"stall_count", "the number of stalls", QUANTITY_COUNT, .of_job = true},
    [METRIC_STALL_TIME] = {"stall_ns", "time stalled", QUANTITY_TIME, .of_job = true},
    EACH_PHASE(PHASE_METRIC)
};
/* clang-format on */

const struct metric sync_latency = {"lat_p50_ns", "median latency", QUANTITY_TIME,
                                    .needs_no_data = true};

const struct metric file_rate = {"iops",
                                 "rate",
                                 QUANTITY_COUNT,
                                 .more_is_better = true,
                                 .needs_no_data = true,
                                 .needs_main = true};

const struct metric program_duration = {"duration_ns", "the duration", QUANTITY_TIME,
                                        .of_job = true, .needs_program = true};

static void add_capture(struct words *captures, const char *name, struct arena *arena)
{
    if (names_find(captures->list, captures->count, name) < 0)
        *ARENA_PUSH(arena, captures->list, captures->count) = name;
}

void job_kinds_add(struct job_kinds *kinds, struct properties options, struct arena *arena)
{
    static const struct {
        const char *option, *finding;
    } findings[] = {{"steadystate", FOUND_STEADY},      {"steadystate", FOUND_STEADY_AFTER},
                    {"steadystate", FOUND_STEADY_IOPS}, {"steadystate", FOUND_STEADY_RATE},
                    {"latency_target", FOUND_DEPTH},    {"continue_on_error", FOUND_ERRORS},
                    {"ignore_error", FOUND_ERRORS}};
    const char *engine = properties_get(options, "ioengine");
    bool is_program = text_equal(engine, "exec");

    kinds->has_io |= !is_program;
    kinds->has_programs |= is_program;
    kinds->names_files |= engine && words_contain("filecreate filestat filedelete", engine);
    kinds->has_timed_programs |= is_program && !properties_get(options, "time_based");
    FOR_EACH (option, options)
        if (text_starts_with(option->name, CAPTURE_PREFIX))
            add_capture(&kinds->captures, option->name, arena);
    for (size_t i = 0; i < COUNT_OF(findings); i++)
        if (properties_get(options, findings[i].option))
            add_capture(&kinds->captures, findings[i].finding, arena);
}

/* It goes by the last word, so that neither ops_time nor bw_errors is one. */
static bool names_a_rate(const char *name)
{
    static const char rates[] =
        "rate speed throughput bandwidth bw iops ops tps qps rps mbps score depth steady";
    static const char *const endings[] = {"per_s", "per_sec", "per_second", "/s"};
    const char *last = name + strlen(name);

    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_ends_with(name, endings[i]))
            return true;
    while (last > name && isalnum((unsigned char)last[-1]))
        last--;
    return words_contain(rates, last);
}

struct metric metric_of_capture(const char *name)
{
    const char *item = name + strlen(CAPTURE_PREFIX);

    return (struct metric){name,
                           name,
                           text_ends_with(item, "_ns")           ? QUANTITY_TIME
                           : text_ends_with(item, "bytes_per_s") ? QUANTITY_BYTES_PER_S
                                                                 : QUANTITY_FIGURE,
                           .more_is_better = names_a_rate(item),
                           .of_job = true,
                           .source = SOURCE_CAPTURE,
                           .item = item};
}

static int find_capture(const char *name, struct words captures, struct metric *found,
                        struct error *err)
{
    size_t prefix = strlen(CAPTURE_PREFIX), length = strcspn(name, ":");
    const char *sense = name[length] ? name + length + 1 : NULL;
    struct text known = {0};

    if (sense && !words_contain("higher lower", sense))
        return fail(err, "'%s' says which is better; end it with :higher or :lower", name);
    FOR_EACH (capture, captures) {
        if (strlen(*capture) == length &&
            !strncmp(*capture + prefix, name + prefix, length - prefix)) {
            *found = metric_of_capture(*capture);
            found->more_is_better = sense ? !strcasecmp(sense, "higher") : found->more_is_better;
            return 0;
        }
    }
    FOR_EACH (capture, captures)
        text_join(&known, ", ", *capture);
    if (captures.count)
        error_set(err, ERROR_FAILED, "no job has %.*s; choose from %s", (int)length, name,
                  known.data);
    else
        error_set(err, ERROR_FAILED, "no job has %.*s; run a program with --%.*s=PATTERN",
                  (int)length, name, (int)length, name);
    text_free(&known);
    return -1;
}

int metric_find(const char *name, const struct job_kinds *kinds, struct metric *found,
                struct error *err)
{
    struct suggestion suggestion = {.typed = name};

    if (!strncasecmp(name, CAPTURE_PREFIX, strlen(CAPTURE_PREFIX)))
        return find_capture(name, kinds->captures, found, err);
    for (const struct metric *one = metrics; one < metrics + METRICS; one++) {
        if (!strcasecmp(one->name, name)) {
            *found = *one;
            return 0;
        }
        suggestion_offer(&suggestion, one->name);
    }
    FOR_EACH (capture, kinds->captures) {
        if (!strcmp(*capture + strlen(CAPTURE_PREFIX), name))
            return fail(err, "'%s' is not a metric; did you mean %s?", name, *capture);
        suggestion_offer(&suggestion, *capture);
    }
    return fail(err, "'%s' is not a metric; %s", name,
                suggestion_or(&suggestion, "`iolab compare --help` lists them"));
}

bool metric_is(const struct metric *metric, enum metric_id id)
{
    return text_equal(metric->name, metrics[id].name);
}
