/* The types of option whose values have parts: lists, splits, and choices with an argument. */
#include "controller/plan/values.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "common/units.h"
#include "controller/plan/options.h"
#include "proto/bounds.h"
#include "proto/job.h"
#include "proto/wire.h"

#define BLANK (-1.0)

static int read_range_part(struct value_reader *reader, char *text, bool is_write)
{
    Iolab__RangePair *pair = reader->value->message;
    void *range;
    int status = value_read_range(reader, text, false, &range);

    *(is_write ? &pair->write : &pair->read) = range;
    return status;
}

static int read_range_pair(struct value_reader *reader, char *text)
{
    reader->value->message = wire_new(reader->arena, &iolab__range_pair__descriptor);
    return value_read_directions(reader, text, read_range_part);
}

/* One entry of "A/B:A/B". */
struct entry {
    char *first, *second;
};

static int cut_entries(struct value_reader *reader, char *text, struct entry *entries)
{
    int count = 0;

    for (char *part; (part = strsep(&text, ":")); count++) {
        if (count == MAX_SHARES)
            return fail(reader->err, "it has more than %d entries; use fewer", MAX_SHARES);
        entries[count].first = text_trim(strsep(&part, "/"));
        entries[count].second = part ? text_trim(part) : arena_strdup(reader->arena, "");
    }
    return count;
}

static int read_percent(struct value_reader *reader, char *text, double *percent)
{
    *percent = BLANK;
    if (text_ends_with(text, "%"))
        text[strlen(text) - 1] = '\0';
    return *text ? read_decimal(text, percent, reader->err) : 0;
}

/* As in fio, blanks share what the others leave. */
static int complete_percents(struct value_reader *reader, double *percents, int count)
{
    double sum = 0;
    int blanks = 0;

    for (int i = 0; i < count; i++) {
        blanks += percents[i] == BLANK;
        sum += percents[i] == BLANK ? 0 : percents[i];
    }
    if (sum > 100 + 1e-9 || (!blanks && sum < 100 - 1e-9))
        return fail(reader->err, "the percentages add up to %g; make them 100", sum);
    for (int i = 0; i < count; i++)
        if (percents[i] == BLANK)
            percents[i] = MAX(100 - sum, 0) / blanks;
    return 0;
}

static Iolab__Share *add_share(struct value_reader *reader, Iolab__Split *split, bool is_write,
                               double percent)
{
    Iolab__Share *share = is_write
                              ? WIRE_ADD(reader->arena, split, write, &iolab__share__descriptor)
                              : WIRE_ADD(reader->arena, split, read, &iolab__share__descriptor);

    WIRE_SET(share, percent, percent);
    share->has_value = true;
    if (reader->canonical.length)
        text_printf(&reader->canonical, ":");
    return share;
}

static int read_split_part(struct value_reader *reader, char *text, bool is_write)
{
    struct entry entries[MAX_SHARES];
    double percents[MAX_SHARES];
    int count = cut_entries(reader, text, entries);
    uint64_t least = UINT64_MAX, step = 0;

    for (int i = 0; i < count; i++)
        if (read_percent(reader, entries[i].second, &percents[i]))
            return -1;
    if (count < 0 || complete_percents(reader, percents, count))
        return -1;
    for (int i = 0; i < count; i++) {
        Iolab__Share *share = add_share(reader, reader->value->message, is_write, percents[i]);

        if (value_read_size(reader, entries[i].first, &share->value))
            return -1;
        text_printf(&reader->canonical, "/%.15g", percents[i]);
        least = MIN(least, share->value);
        step = greatest_common_divisor(step, share->value);
    }
    if (step != least)
        return fail(reader->err,
                    "fio would round the sizes down to multiples of the least, %s; "
                    "write them so",
                    spell_size(least).text);
    return 0;
}

static int read_split(struct value_reader *reader, char *text)
{
    reader->value->message = wire_new(reader->arena, &iolab__split__descriptor);
    return value_read_directions(reader, text, read_split_part);
}

/* Reads "CHOICE[:ARGUMENT]". *argument is NULL if there is none. */
static int read_head(struct value_reader *reader, char *text, char **argument)
{
    char *head = text_trim(strsep(&text, ":"));

    *argument = text ? text_trim(text) : NULL;
    return value_read_choice(reader, head);
}

static int read_pattern(struct value_reader *reader, char *text)
{
    Iolab__Pattern *pattern = reader->value->message =
        wire_new(reader->arena, &iolab__pattern__descriptor);
    char *argument;
    int kind = read_head(reader, text, &argument);
    bool random = kind >= 0 && pattern_is_random((Iolab__Pattern__Kind)kind);
    bool backwards = argument && *argument == '-';
    uint64_t step = 0;

    if (kind < 0 ||
        (argument && read_size(&reader->numbers, argument + backwards, &step, reader->err)))
        return -1;
    if (random && argument && (backwards || !step))
        return fail(reader->err, "after a random pattern comes a count of operations, at least 1");
    WIRE_SET(pattern, kind, (Iolab__Pattern__Kind)kind);
    if (step <= (uint64_t)random)
        return 0;
    WIRE_SET(pattern, step, backwards ? -(int64_t)step : (int64_t)step);
    if (random)
        text_printf(&reader->canonical, ":%" PRIu64, step);
    else
        text_printf(&reader->canonical, ":%s%s", backwards ? "-" : "", spell_size(step).text);
    return 0;
}

static int read_service(struct value_reader *reader, char *text)
{
    Iolab__Service *service = reader->value->message =
        wire_new(reader->arena, &iolab__service__descriptor);
    char *argument;
    int kind = read_head(reader, text, &argument);
    uint64_t burst = 1;

    if (kind < 0 || (argument && read_size(&reader->numbers, argument, &burst, reader->err)))
        return -1;
    if (!burst || burst > UINT32_MAX ||
        (burst > 1 && kind != IOLAB__SERVICE__KIND__ROUNDROBIN &&
         kind != IOLAB__SERVICE__KIND__RANDOM))
        return fail(reader->err, "only roundrobin and random take a count, from 1 to %" PRIu32,
                    UINT32_MAX);
    WIRE_SET(service, kind, (Iolab__Service__Kind)kind);
    if (burst > 1) {
        WIRE_SET(service, burst, (uint32_t)burst);
        text_printf(&reader->canonical, ":%" PRIu64, burst);
    }
    return 0;
}

static int read_zones_part(struct value_reader *reader, char *text, bool is_write)
{
    const Iolab__Distribution *distribution = reader->value->message;
    double accesses[MAX_SHARES], extents[MAX_SHARES];
    struct entry entries[MAX_SHARES];
    int count = cut_entries(reader, text, entries);

    for (int i = 0; i < count; i++)
        if (read_percent(reader, entries[i].first, &accesses[i]) ||
            read_percent(reader, entries[i].second, &extents[i]))
            return -1;
    if (count < 0 || complete_percents(reader, accesses, count) ||
        complete_percents(reader, extents, count))
        return -1;
    for (int i = 0; i < count; i++) {
        if (extents[i] < 1 || extents[i] != floor(extents[i]))
            return fail(reader->err, "a zone is a whole percentage of the file, at least 1");
        add_share(reader, distribution->zones, is_write, accesses[i])->value = (uint64_t)extents[i];
        text_printf(&reader->canonical, "%.15g/%g", accesses[i], extents[i]);
    }
    return 0;
}

static int read_distribution(struct value_reader *reader, char *text)
{
    Iolab__Distribution *distribution = reader->value->message =
        wire_new(reader->arena, &iolab__distribution__descriptor);
    char *argument;
    int kind = read_head(reader, text, &argument);
    /* fio's defaults */
    double parameter = kind == IOLAB__DISTRIBUTION__KIND__ZIPF     ? 1.1
                       : kind == IOLAB__DISTRIBUTION__KIND__PARETO ? 0.2
                                                                   : 0;

    if (kind < 0)
        return -1;
    WIRE_SET(distribution, kind, (Iolab__Distribution__Kind)kind);
    if (kind == IOLAB__DISTRIBUTION__KIND__UNIFORM)
        return argument ? fail(reader->err, "random takes no argument; drop it") : 0;
    text_printf(&reader->canonical, ":");
    if (kind == IOLAB__DISTRIBUTION__KIND__ZONED) {
        distribution->zones = wire_new(reader->arena, &iolab__split__descriptor);
        return argument ? value_read_directions(reader, argument, read_zones_part)
                        : fail(reader->err, "zoned needs its zones, as in zoned:80/20:20/80");
    }
    if (argument && strchr(argument, ':'))
        return fail(reader->err, "iolab cannot centre a distribution; drop the second argument");
    if (argument && read_decimal(argument, &parameter, reader->err))
        return -1;
    if (kind == IOLAB__DISTRIBUTION__KIND__PARETO && !(parameter > 0 && parameter < 1))
        return fail(reader->err, "pareto takes a part between 0 and 1, as in pareto:0.2");
    if (parameter >= 100)
        return fail(reader->err, "its argument is too large; keep it under 100");
    WIRE_SET(distribution, parameter, parameter);
    text_printf(&reader->canonical, "%.15g", parameter);
    return 0;
}

static int read_map_flags(struct value_reader *reader, char *text)
{
    const unsigned both =
        1u << IOLAB__MAP_FLAGS__FLAG__PRIVATE | 1u << IOLAB__MAP_FLAGS__FLAG__SHARED;
    Iolab__MapFlags *flags = reader->value->message =
        wire_new(reader->arena, &iolab__map_flags__descriptor);
    const char *names[32] = {0};
    unsigned seen = 0;

    if (!strcasecmp(text, "none")) {
        text_printf(&reader->canonical, "none");
        return 0;
    }
    for (char *part; (part = strsep(&text, "+"));) {
        int flag = value_read_choice(reader, text_trim(part));

        if (flag < 0)
            return -1;
        names[flag] = text_finish(&reader->canonical, reader->arena);
        seen |= 1u << flag;
    }
    if ((seen & both) == both)
        return fail(reader->err, "a mapping is private or shared; keep one");
    for (unsigned flag = 0; flag < COUNT_OF(names); flag++) {
        if (!names[flag])
            continue;
        *ARENA_PUSH(reader->arena, flags->flags, flags->n_flags) = (Iolab__MapFlags__Flag)flag;
        text_join(&reader->canonical, "+", names[flag]);
    }
    return 0;
}

void value_append_name(struct text *list, const char *name)
{
    for (; *name; name++)
        text_printf(list, *name == ':' ? "\\%c" : "%c", *name);
}

/* Names are parted by ':', and "\:" is a colon within one. */
static int read_names(struct value_reader *reader, char *text)
{
    Iolab__Names *list = reader->value->message =
        wire_new(reader->arena, &iolab__names__descriptor);

    for (bool more = true; more; text++) {
        struct text part = {0};
        char *name;

        for (; *text && *text != ':'; text++) {
            text += text[0] == '\\' && text[1] == ':';
            text_append(&part, text, 1);
        }
        more = *text == ':';
        name = text_trim(text_finish(&part, reader->arena));
        if (!*name || strlen(name) > MAX_PATH_BYTES || list->n_names == MAX_FILES_PER_CASE)
            return fail(reader->err, "a name in it is empty or too long, or there are over %d",
                        MAX_FILES_PER_CASE);
        if (name[0] == '"' || name[0] == '\'')
            return fail(reader->err, "the quotes would be part of the name; drop them");
        *ARENA_PUSH(reader->arena, list->names, list->n_names) = name;
        value_append_name(&reader->canonical, name);
        text_printf(&reader->canonical, "%s", more ? ":" : "");
    }
    return 0;
}

int value_read_numbers(struct value_reader *reader, char *text, Iolab__Numbers **numbers)
{
    Iolab__Numbers *cpus = *numbers = wire_new(reader->arena, &iolab__numbers__descriptor);
    bool chosen[MAX_CPUS] = {0};

    for (char *part; (part = strsep(&text, ","));) {
        char *first = strsep(&part, "-");
        uint64_t low, high;

        if (read_size(&reader->numbers, first, &low, reader->err) ||
            read_size(&reader->numbers, part ? part : first, &high, reader->err))
            return -1;
        if (low > high || high >= MAX_CPUS)
            return fail(reader->err, "list numbers from 0 to %d, as in 0,2,4-7", MAX_CPUS - 1);
        while (low <= high)
            chosen[low++] = true;
    }
    for (uint32_t cpu = 0; cpu < MAX_CPUS; cpu++) {
        if (!chosen[cpu])
            continue;
        text_printf(&reader->canonical, "%s%" PRIu32, cpus->n_numbers ? "," : "", cpu);
        *ARENA_PUSH(reader->arena, cpus->numbers, cpus->n_numbers) = cpu;
    }
    return 0;
}

static int read_cpus(struct value_reader *reader, char *text)
{
    Iolab__Numbers *cpus;
    int status = value_read_numbers(reader, text, &cpus);

    reader->value->message = cpus;
    return status;
}

const struct value_type range_pair_type = {"size-size[,size-size]", read_range_pair};
const struct value_type split_type = {"size/N:size/N...[,...]", read_split};
const struct value_type pattern_type = {NULL, read_pattern};
const struct value_type service_type = {NULL, read_service};
const struct value_type distribution_type = {NULL, read_distribution};
const struct value_type map_flags_type = {NULL, read_map_flags};
const struct value_type names_type = {"name[:name]...", read_names};
const struct value_type cpus_type = {"list, as 0,2-3", read_cpus};
