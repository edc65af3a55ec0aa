#include "controller/plan/values.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "common/suggest.h"
#include "common/units.h"
#include "proto/wire.h"

const struct value value_zero = {.text = "0", .is_number = true};
const struct value value_one = {.text = "1", .is_number = true, .number = 1};

static struct number_text spell_count(uint64_t count)
{
    return decimal((int64_t)count);
}

static int accept_number(struct value_reader *reader, uint64_t number,
                         struct number_text (*spell)(uint64_t))
{
    if (number < reader->bounds.least)
        return fail(reader->err, "%s is too small; the least is %s", spell(number).text,
                    spell(reader->bounds.least).text);
    if (number > reader->bounds.most)
        return fail(reader->err, "%s is too large; the limit is %s", spell(number).text,
                    spell(reader->bounds.most).text);
    text_printf(&reader->canonical, "%s", spell(number).text);
    reader->value->number = number;
    return 0;
}

int value_read_size(struct value_reader *reader, const char *text, uint64_t *size)
{
    bool counts = reader->option->type == &count_type || reader->option->type == &count_pair_type;

    if (read_size(&reader->numbers, text, size, reader->err))
        return -1;
    return accept_number(reader, *size, counts ? spell_count : spell_size);
}

static int read_duration(struct value_reader *reader, const char *text, uint64_t *ns)
{
    uint64_t unit = reader->option->type == &microseconds_type   ? MICROSECOND
                    : reader->option->type == &milliseconds_type ? MILLISECOND
                                                                 : SECOND;

    if (read_time(&reader->numbers, text, unit, ns, reader->err))
        return -1;
    return accept_number(reader, *ns, spell_time);
}

static int read_boolean_value(struct value_reader *reader, char *text)
{
    int truth = read_boolean(text);

    if (truth < 0)
        return fail(reader->err, "'%s' is neither on nor off; write 1 or 0", text);
    reader->value->is_number = true;
    return accept_number(reader, (uint64_t)truth, spell_count);
}

static int read_count_value(struct value_reader *reader, char *text)
{
    reader->value->is_number = true;
    return value_read_size(reader, text, &reader->value->number);
}

static int read_time_value(struct value_reader *reader, char *text)
{
    reader->value->is_number = true;
    return read_duration(reader, text, &reader->value->number);
}

/* The ways to write an enum value, as "a|b" with the canonical one first. NULL past the last. */
static const char *spelling_of(const struct option *option, int value, struct arena *arena)
{
    const ProtobufCEnumDescriptor *choices = job_option_choices(option->name);

    if ((size_t)value < option->spelling_count && option->spellings[value])
        return option->spellings[value];
    if (!choices || (unsigned)value >= choices->n_values)
        return NULL;
    return arena_strdup(arena, wire_enum_word(choices, value).text);
}

const char *value_list_choices(const struct option *option, struct arena *arena)
{
    struct text list = {0};
    const char *words;

    for (int value = 0; (words = spelling_of(option, value, arena)); value++)
        text_join(&list, ", ", arena_strndup(arena, words, strcspn(words, "|")));
    return text_finish(&list, arena);
}

int value_read_choice(struct value_reader *reader, const char *text)
{
    const struct option *option = reader->option;
    struct suggestion suggestion = {.typed = text};
    const char *words, *all;

    for (int value = 0; (words = spelling_of(option, value, reader->arena)); value++) {
        if (words_contain(words, text)) {
            text_append(&reader->canonical, words, strcspn(words, "|"));
            return value;
        }
        suggestion_offer_words(&suggestion, words);
    }
    all = arena_printf(reader->arena, "choose from %s", value_list_choices(option, reader->arena));
    if (words_contain(option->lacking, text))
        return fail(reader->err, "fio has %s, but iolab does not; %s", text, all);
    return fail(reader->err, "'%s' is not one of its values; %s", text,
                suggestion_or(&suggestion, all));
}

static int read_choice_value(struct value_reader *reader, char *text)
{
    int value = value_read_choice(reader, text);

    if (value < 0)
        return -1;
    reader->value->number = (uint64_t)value;
    if (strcasecmp(text, reader->canonical.data) != 0 &&
        !text_equal(reader->option->fallback, reader->canonical.data))
        reader->note = reader->option->alias_note;
    return 0;
}

/* auto is 0. */
static int read_rounds_value(struct value_reader *reader, char *text)
{
    if (!strcasecmp(text, "auto")) {
        text_printf(&reader->canonical, "auto");
        return 0;
    }
    if (isalpha((unsigned char)*text))
        return fail(reader->err, "'%s' is no number of rounds; give one, or auto", text);
    return read_count_value(reader, text);
}

static int read_text_value(struct value_reader *reader, char *text)
{
    if (strlen(text) > reader->bounds.most)
        return fail(reader->err, "it is longer than %" PRIu64 " bytes; shorten it",
                    reader->bounds.most);
    text_printf(&reader->canonical, "%s", text);
    return 0;
}

static int read_amount_value(struct value_reader *reader, char *text)
{
    Iolab__Amount *amount = reader->value->message =
        wire_new(reader->arena, &iolab__amount__descriptor);
    double percent;

    if (!text_ends_with(text, "%")) {
        reader->value->is_number = true;
        amount->has_bytes = true;
        return value_read_size(reader, text, &amount->bytes);
    }
    text[strlen(text) - 1] = '\0';
    if (read_decimal(text_trim(text), &percent, reader->err))
        return -1;
    if (percent < (double)reader->bounds.least || percent > 100 || percent != (int)percent)
        return fail(reader->err, "a percentage is a whole number from %" PRIu64 " to 100",
                    reader->bounds.least);
    WIRE_SET(amount, percent, (uint32_t)percent);
    text_printf(&reader->canonical, "%u%%", amount->percent);
    return 0;
}

int value_read_directions(struct value_reader *reader, char *text,
                          int (*read_part)(struct value_reader *reader, char *text, bool is_write))
{
    char *parts[2], *canonical[2];
    struct text before = reader->canonical;
    int status = 0;

    parts[0] = text_trim(strsep(&text, ","));
    parts[1] = text ? text_trim(strsep(&text, ",")) : arena_strdup(reader->arena, parts[0]);
    if (text && strchr(text, ','))
        return fail(reader->err, "commas part read, write and trim, so there are at most two; to "
                                 "sweep, write {a,b,c}");
    reader->value->sizes_trims =
        text && *text_trim(text) && strcasecmp(text_trim(text), parts[1]) != 0;
    if (parts[1][0] == '0' && isdigit((unsigned char)parts[1][1]) &&
        strcmp(parts[0], parts[1]) != 0)
        return fail(reader->err, "a comma parts reads from writes; write thousands without one");
    for (int i = 0; i < 2; i++) {
        reader->canonical = (struct text){0};
        if (!status && *parts[i])
            status = read_part(reader, parts[i], i == 1);
        canonical[i] = text_finish(&reader->canonical, reader->arena);
    }
    reader->canonical = before;
    text_printf(&reader->canonical, "%s", canonical[0]);
    if (strcmp(canonical[0], canonical[1]) != 0)
        text_printf(&reader->canonical, ",%s", canonical[1]);
    return status || *canonical[0] || *canonical[1] ? status : fail(reader->err, "it is empty");
}

static int read_pair_part(struct value_reader *reader, char *text, bool is_write)
{
    Iolab__Pair *pair = reader->value->message;

    *(is_write ? &pair->has_write : &pair->has_read) = true;
    return value_read_size(reader, text, is_write ? &pair->write : &pair->read);
}

static int read_pair_value(struct value_reader *reader, char *text)
{
    Iolab__Pair *pair = reader->value->message = wire_new(reader->arena, &iolab__pair__descriptor);
    char *dash = strpbrk(text, ",(") || reader->numbers.arithmetic ? NULL : strpbrk(text + 1, "-:");
    int status;

    if (dash) {
        *dash = ',';
        reader->note = arena_printf(
            reader->arena,
            "as in fio, a range in %s gives its first end to reads and its second to writes%s",
            reader->option->name,
            strcmp(reader->option->name, "bs") ? "" : "; for all the sizes between, write bsrange");
    }
    status = value_read_directions(reader, text, read_pair_part);
    reader->value->is_number = pair->has_read == pair->has_write && pair->read == pair->write;
    return status;
}

int value_read_range(struct value_reader *reader, char *text, bool of_times, void **out)
{
    int (*read_end)(struct value_reader *, const char *, uint64_t *) =
        of_times ? read_duration : value_read_size;
    Iolab__Range *range = *out = wire_new(reader->arena, &iolab__range__descriptor);
    bool is_sum = reader->numbers.arithmetic || strchr(text, '(');
    char *high = *text ? strpbrk(text + 1, is_sum ? ":" : "-:") : NULL;
    size_t length;

    range->has_low = range->has_high = true;
    if (high)
        *high++ = '\0';
    if (read_end(reader, text_trim(text), &range->low))
        return -1;
    length = reader->canonical.length;
    text_printf(&reader->canonical, "-");
    if (read_end(reader, high ? text_trim(high) : text_trim(text), &range->high))
        return -1;
    if (range->high == range->low)
        reader->canonical.data[reader->canonical.length = length] = '\0';
    return range->high < range->low ? fail(reader->err, "the range runs backwards; swap its ends")
                                    : 0;
}

static int read_range_value(struct value_reader *reader, char *text)
{
    int status = value_read_range(reader, text, reader->option->type == &time_range_type,
                                  &reader->value->message);
    const Iolab__Range *range = reader->value->message;

    reader->value->is_number = range->low == range->high;
    return status;
}

const struct value_type boolean_type = {"0 or 1", read_boolean_value};
const struct value_type rounds_type = {"number or auto", read_rounds_value};
const struct value_type count_type = {"number", read_count_value};
const struct value_type time_type = {"time", read_time_value};
const struct value_type microseconds_type = {"time (bare: us)", read_time_value};
const struct value_type milliseconds_type = {"time (bare: ms)", read_time_value};
const struct value_type choice_type = {NULL, read_choice_value};
const struct value_type text_type = {"text", read_text_value};
const struct value_type amount_type = {"size or N%", read_amount_value};
const struct value_type size_pair_type = {"size[,size]", read_pair_value};
const struct value_type count_pair_type = {"number[,number]", read_pair_value};
const struct value_type size_range_type = {"size[-size]", read_range_value};
const struct value_type time_range_type = {"time[-time]", read_range_value};

struct machine_sizes own_machine_sizes(void)
{
    uint64_t page_size = (uint64_t)sysconf(_SC_PAGESIZE);

    return (struct machine_sizes){(uint64_t)sysconf(_SC_NPROCESSORS_ONLN), page_size,
                                  (uint64_t)sysconf(_SC_PHYS_PAGES) * page_size};
}

/* Returns whether there were any. */
static bool replace_keywords(const char *text, const struct machine_sizes *machine,
                             struct text *out)
{
    const struct {
        const char *word;
        uint64_t value;
    } keywords[] = {{"$ncpus", machine->cpus},
                    {"$pagesize", machine->page_size},
                    {"$mb_memory", machine->memory / MIB}};
    bool any = false;

    while (*text) {
        size_t k = 0;

        while (k < COUNT_OF(keywords) &&
               strncasecmp(text, keywords[k].word, strlen(keywords[k].word)) != 0)
            k++;
        if (k == COUNT_OF(keywords)) {
            text_append(out, text++, 1);
        } else {
            text_printf(out, "%" PRIu64, keywords[k].value);
            text += strlen(keywords[k].word);
            any = true;
        }
    }
    return any;
}

/* A value with $ncpus or the like differs by machine, so only its spacing and case are unified. */
static void tidy(const char *text, bool is_name, struct text *out)
{
    text_free(out);
    for (; *text; text++)
        if (is_name || !isblank((unsigned char)*text))
            text_printf(out, "%c", is_name ? *text : tolower((unsigned char)*text));
}

static int read_whole(struct value_reader *reader, const char *text,
                      const struct machine_sizes *machine)
{
    const struct option *option = reader->option;
    struct value *value = reader->value;
    struct text expanded = {0};
    char *copy;
    int status;

    *value = (struct value){.per_machine = replace_keywords(text, machine, &expanded)};
    reader->numbers.arithmetic = value->per_machine;
    copy = text_trim(text_finish(&expanded, reader->arena));
    status = *copy ? option->type->read(reader, copy) : fail(reader->err, "it needs a value");
    if (value->per_machine && option->type != &text_type) {
        tidy(text, option->type == &names_type || option->traits & VERBATIM, &reader->canonical);
        value->is_number = false;
    }
    value->text = text_finish(&reader->canonical, reader->arena);
    value->has_kib = reader->numbers.saw_kib;
    value->has_fraction = reader->numbers.saw_fraction;
    return status;
}

static struct value_reader reader_for(const struct option *option, struct arena *arena,
                                      struct value *value, struct error *err)
{
    struct bounds bounds = option->bounds.most ? option->bounds : job_option_bounds(option->name);

    return (struct value_reader){
        .option = option, .bounds = bounds, .arena = arena, .value = value, .err = err};
}

int value_read_decimal(const struct option *option, const char *text, struct arena *arena,
                       struct value *value, const char **note, struct error *err)
{
    struct value_reader reader = reader_for(option, arena, value, err);
    struct machine_sizes machine = own_machine_sizes();
    int status;

    reader.numbers.is_decimal = !(option->traits & ADDED);
    status = read_whole(&reader, text, &machine);
    *note = reader.note;
    if (!status && value->per_machine && reader.numbers.is_decimal)
        return fail(err, "with kb_base=1000, a value cannot have $ncpus or the like; write it out");
    return status;
}

int value_read(const struct option *option, const char *text, const struct machine_sizes *machine,
               struct arena *arena, struct value *value, const char **note, struct error *err)
{
    struct value_reader reader = reader_for(option, arena, value, err);
    struct value_reader as_fio = reader;
    int status = read_whole(&reader, text, machine);
    struct error ignored;

    *note = reader.note;
    if (status || !value->has_kib || value->has_fraction || value->per_machine)
        return status;
    as_fio.numbers.like_fio = true;
    as_fio.value = ARENA_NEW(arena, struct value);
    as_fio.err = &ignored;
    value->as_fio = read_whole(&as_fio, text, machine) ? NULL : as_fio.value;
    return 0;
}
