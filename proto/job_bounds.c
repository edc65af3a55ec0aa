#include "proto/job_bounds.h"

#include <ctype.h>
#include <string.h>

#include "common/clock.h"
#include "common/text.h"
#include "proto/bounds.h"
#include "proto/iolog.h"
#include "proto/job.h"
#include "proto/program.h"

static const struct {
    const char *option;
    struct bounds bounds;
} limits[] = {
    {"numjobs", {1, MAX_THREADS_PER_CASE}},
    {"rwmixread", {0, 100}},
    {"bs", {1, MAX_BLOCK_SIZE}},
    {"bsrange", {1, MAX_BLOCK_SIZE}},
    {"bssplit", {1, MAX_BLOCK_SIZE}},
    {"blockalign", {1, MAX_SIZE}},
    {"size", {1, MAX_SIZE}},
    {"filesize", {1, MAX_SIZE}},
    {"io_size", {1, MAX_SIZE}},
    {"loops", {1, UINT32_MAX}},
    {"runtime", {0, MAX_TIME}},
    {"ramp_time", {0, MAX_TIME}},
    {"startdelay", {0, MAX_TIME}},
    {"nrfiles", {1, MAX_FILES_IN_SETS}},
    {"openfiles", {0, MAX_FILES_IN_SETS}},
    {"percentage_random", {0, 100}},
    {"buffer_compress_percentage", {0, 100}},
    {"buffer_compress_chunk", {0, MAX_BLOCK_SIZE}},
    {"dedupe_percentage", {0, 100}},
    {"dedupe_working_set_percentage", {1, 100}},
    {"verify_interval", {0, MAX_BLOCK_SIZE}},
    {"sqthread_poll_cpu", {0, MAX_CPUS - 1}},
    {"nice", {0, 39}},
    {"prioclass", {0, 3}},
    {"prio", {0, 7}},
    {"cmdprio_percentage", {0, 100}},
    {"cmdprio_class", {0, 3}},
    {"cmdprio", {0, 7}},
    {"rate_cycle", {MILLISECOND, MAX_TIME}},
    {"steadystate_duration", {0, MAX_TIME}},
    {"steadystate_ramp_time", {0, MAX_TIME}},
    {"steadystate_check_interval", {MILLISECOND, MAX_TIME}},
    {"latency_target", {0, MAX_TIME}},
    {"latency_window", {0, MAX_TIME}},
    {"latency_percentile", {1, 100000}},
    {"replay_time_scale", {1, 1000000}},
    {"iodepth", {1, MAX_IODEPTH}},
    {"iodepth_batch", {0, MAX_IODEPTH}},
    {"iodepth_batch_complete_min", {0, MAX_IODEPTH}},
    {"iodepth_batch_complete_max", {0, MAX_IODEPTH}},
    {"thinktime", {0, MAX_TIME}},
    {"thinktime_blocks", {1, MAX_SIZE}},
    {"grace_time", {0, MAX_TIME}},
    {"stall_below", {1, MAX_SIZE}},
    {"stall_min", {MILLISECOND, MAX_TIME}},
    {"sample_interval", {MILLISECOND, MAX_TIME}},
    {"trial_timeout", {MILLISECOND, MAX_TIME}},
};

struct bounds job_option_bounds(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (!strcmp(limits[i].option, name))
            return limits[i].bounds;
    return (struct bounds){0, MAX_SIZE};
}

/* It is the type of the option's field; or for a message such as Pattern, of that one's first. */
const ProtobufCEnumDescriptor *job_option_choices(const char *name)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(&iolab__job__descriptor, name);

    if (field && field->type == PROTOBUF_C_TYPE_MESSAGE)
        field = ((const ProtobufCMessageDescriptor *)field->descriptor)->fields;
    return field && field->type == PROTOBUF_C_TYPE_ENUM ? field->descriptor : NULL;
}

static bool within(uint64_t value, struct bounds bounds)
{
    return value >= bounds.least && value <= bounds.most;
}

static bool amount_ok(const Iolab__Amount *amount, struct bounds bounds)
{
    if (amount->has_bytes)
        return !amount->has_percent && within(amount->bytes, bounds);
    return amount->has_percent && within(amount->percent, (struct bounds){bounds.least, 100});
}

static bool range_ok(const Iolab__Range *range, struct bounds bounds)
{
    return !range ||
           (within(range->low, bounds) && within(range->high, bounds) && range->low <= range->high);
}

static bool range_pair_ok(const Iolab__RangePair *pair, struct bounds bounds)
{
    return range_ok(pair->read, bounds) && range_ok(pair->write, bounds);
}

static bool pair_ok(const Iolab__Pair *pair, struct bounds bounds)
{
    return (!pair->has_read || within(pair->read, bounds)) &&
           (!pair->has_write || within(pair->write, bounds));
}

static bool shares_ok(Iolab__Share *const *shares, size_t count, struct bounds bounds)
{
    double sum = 0;

    for (size_t i = 0; i < count; i++) {
        sum += shares[i]->percent;
        if (!within(shares[i]->value, bounds) || !(shares[i]->percent >= 0 && sum <= 100.001))
            return false;
    }
    return count <= MAX_SHARES;
}

static bool split_ok(const Iolab__Split *split, struct bounds bounds)
{
    return !split || (shares_ok(split->read, split->n_read, bounds) &&
                      shares_ok(split->write, split->n_write, bounds));
}

static bool pattern_ok(const Iolab__Pattern *pattern)
{
    return pattern->step <= (int64_t)MAX_SIZE && pattern->step >= -(int64_t)MAX_SIZE;
}

/* A zone's value is a percentage of the file, so together they must not pass its end. */
static bool zones_fit(Iolab__Share *const *zones, size_t count)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < count; i++)
        sum += zones[i]->value;
    return sum <= 100;
}

static bool distribution_ok(const Iolab__Distribution *distribution)
{
    const Iolab__Split *zones = distribution->zones;

    if (distribution->kind == IOLAB__DISTRIBUTION__KIND__PARETO)
        return distribution->parameter > 0 && distribution->parameter < 1 && !zones;
    return distribution->parameter >= 0 && distribution->parameter <= 100 &&
           split_ok(zones, (struct bounds){1, 100}) &&
           (!zones ||
            (zones_fit(zones->read, zones->n_read) && zones_fit(zones->write, zones->n_write)));
}

static bool names_ok(const Iolab__Names *names)
{
    for (size_t i = 0; i < names->n_names; i++)
        if (!within(strlen(names->names[i]), (struct bounds){1, MAX_PATH_BYTES}))
            return false;
    return within(names->n_names, (struct bounds){1, MAX_FILES_PER_CASE});
}

static bool arguments_ok(const Iolab__Names *words)
{
    for (size_t i = 0; i < words->n_names; i++)
        if (strlen(words->names[i]) > MAX_ARGUMENT_BYTES)
            return false;
    return words->n_names <= MAX_ARGUMENTS;
}

static bool cpus_ok(const Iolab__Numbers *cpus)
{
    for (size_t i = 0; i < cpus->n_numbers; i++)
        if (cpus->numbers[i] >= MAX_CPUS)
            return false;
    return within(cpus->n_numbers, (struct bounds){1, MAX_CPUS});
}

static bool byte_pattern_ok(const Iolab__BytePattern *pattern)
{
    return within(pattern->bytes.len, (struct bounds){1, MAX_PATTERN_LENGTH}) &&
           (!pattern->has_offset_at || pattern->offset_at + UINT64_C(8) <= pattern->bytes.len);
}

static bool priorities_ok(Iolab__PriorityShare *const *shares, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (shares[i]->percent > 100 || shares[i]->io_class > 3 || shares[i]->level > 7)
            return false;
    return count <= MAX_SHARES;
}

/* Each of these is the only field of its type, or has no bounds of its own. */
static const char *whole_out_of_bounds(const Iolab__Job *job)
{
    const Iolab__PrioritySplit *split = job->cmdprio_bssplit;

    if (job->filename_format &&
        !within(strlen(job->filename_format), (struct bounds){1, MAX_PATH_BYTES}))
        return "filename_format";
    if (job->sync_file_range && !job->sync_file_range->writes)
        return "sync_file_range";
    if (job->numa_mem_policy && job->numa_mem_policy->nodes &&
        !cpus_ok(job->numa_mem_policy->nodes))
        return "numa_mem_policy";
    if (split &&
        !(priorities_ok(split->read, split->n_read) && priorities_ok(split->write, split->n_write)))
        return "cmdprio_bssplit";
    return job->read_iolog && !iolog_holds(job->read_iolog) ? "read_iolog" : NULL;
}

static bool message_ok(const void *value, const ProtobufCMessageDescriptor *type,
                       struct bounds bounds)
{
    if (type == &iolab__amount__descriptor)
        return amount_ok(value, bounds);
    if (type == &iolab__range__descriptor)
        return range_ok(value, bounds);
    if (type == &iolab__range_pair__descriptor)
        return range_pair_ok(value, bounds);
    if (type == &iolab__pair__descriptor)
        return pair_ok(value, bounds);
    if (type == &iolab__split__descriptor)
        return split_ok(value, bounds);
    if (type == &iolab__pattern__descriptor)
        return pattern_ok(value);
    if (type == &iolab__distribution__descriptor)
        return distribution_ok(value);
    if (type == &iolab__byte_pattern__descriptor)
        return byte_pattern_ok(value);
    if (type == &iolab__names__descriptor)
        return names_ok(value);
    return type != &iolab__numbers__descriptor || cpus_ok(value);
}

bool entry_name_is_valid(const char *name)
{
    bool in_word = false;

    for (const char *at = name; *at; at++) {
        bool parts = *at == '.' || *at == '/';

        if (parts ? !in_word : !isalnum((unsigned char)*at) && !strchr("_-:+", *at))
            return false;
        in_word = !parts;
    }
    return in_word && strlen(name) <= MAX_NAME_BYTES;
}

static bool entries_ok(const Iolab__Job *job, const ProtobufCFieldDescriptor *field)
{
    Iolab__Entry **list;
    size_t count;

    memcpy(&list, (const char *)job + field->offset, sizeof list);
    memcpy(&count, (const char *)job + field->quantifier_offset, sizeof count);
    for (size_t i = 0; i < count; i++)
        if (!list[i]->name || !entry_name_is_valid(list[i]->name) || !list[i]->value ||
            !text_is_plain(list[i]->value) || strlen(list[i]->value) > MAX_PATH_BYTES)
            return false;
    return count <= MAX_ENTRIES;
}

/* Booleans need no check, and wire_check_known sees to enums. */
static bool field_ok(const Iolab__Job *job, const ProtobufCFieldDescriptor *field)
{
    const char *address = (const char *)job + field->offset;
    const void *message;
    uint64_t number;

    if (field->type == PROTOBUF_C_TYPE_UINT64) {
        memcpy(&number, address, sizeof number);
        return within(number, job_option_bounds(field->name));
    }
    if (field->descriptor == &iolab__entry__descriptor)
        return entries_ok(job, field);
    if (field->type != PROTOBUF_C_TYPE_MESSAGE)
        return true;
    memcpy(&message, address, sizeof message);
    if (message && message == job->arguments)
        return arguments_ok(message);
    return !message || message_ok(message, field->descriptor, job_option_bounds(field->name));
}

const char *job_option_out_of_bounds(const Iolab__Job *job)
{
    const ProtobufCFieldDescriptor *fields = iolab__job__descriptor.fields;

    if (!job->name || !job->file_stem)
        return "name";
    for (unsigned i = 0; i < iolab__job__descriptor.n_fields; i++)
        if (!field_ok(job, &fields[i]))
            return fields[i].name;
    /* Every block size must be a multiple of the least. */
    for (enum direction direction = 0; job->bssplit && direction < DIRECTIONS; direction++)
        if (job_block_sizes(job, direction).step != job_block_sizes(job, direction).least)
            return "bssplit";
    return whole_out_of_bounds(job);
}
