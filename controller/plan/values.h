/* The types of option. Each reads its text into a protobuf field's value and one canonical text. */
#pragma once

#include "common/numbers.h"
#include "common/text.h"
#include "controller/plan/option.h"

struct value {
    const char *text; /* two values are the same if these are */
    bool is_number;   /* `number` stands for it in stored parameters */
    uint64_t number;  /* also a boolean, or the enum value of a choice */
    void *message;    /* for a field that is one; or an Entry's text, if that is not `text` */
    bool per_machine; /* `text` has $ncpus or the like, and the rest is for one machine */

    /* Whether it was written as fio would read otherwise; and that reading, if it can be had. */
    bool has_kib, has_fraction;
    bool sizes_trims; /* it has a third part, unlike its second */
    const struct value *as_fio;
};

/* For a boolean or a count that another option implies. */
extern const struct value value_zero, value_one;

/* What $ncpus, $pagesize and $mb_memory stand for. */
struct machine_sizes {
    uint64_t cpus, page_size, memory;
};

struct machine_sizes own_machine_sizes(void);

/* *note, if it is set, is something that the user should be told. */
int value_read(const struct option *option, const char *text, const struct machine_sizes *machine,
               struct arena *arena, struct value *value, const char **note, struct error *err);

/* The same, under kb_base=1000. */
int value_read_decimal(const struct option *option, const char *text, struct arena *arena,
                       struct value *value, const char **note, struct error *err);

/* "a, b, c" */
const char *value_list_choices(const struct option *option, struct arena *arena);

/* Appends a name as a list of names has it, with a backslash before each colon. */
void value_append_name(struct text *list, const char *name);

struct value_reader {
    const struct option *option;
    struct bounds bounds;
    struct arena *arena;
    struct number_reader numbers;
    struct value *value;
    struct text canonical;
    const char *note;
    struct error *err;
};

struct value_type {
    const char *form;                                     /* for the reference */
    int (*read)(struct value_reader *reader, char *text); /* it may cut up the text */
};

/* values.c */
extern const struct value_type boolean_type, count_type, rounds_type, time_type, microseconds_type,
    milliseconds_type, choice_type, text_type, amount_type, size_pair_type, count_pair_type,
    size_range_type, time_range_type;

/* compounds.c */
extern const struct value_type range_pair_type, split_type, pattern_type, service_type,
    distribution_type, map_flags_type, names_type, cpus_type;

/* scalars.c */
extern const struct value_type nice_type, percentile_type, format_type, kb_base_type;

/* specials.c */
extern const struct value_type bytes_type, range_sync_type, memory_policy_type, priority_split_type,
    errors_type, steadiness_type;

/* iolog.c */
extern const struct value_type iolog_type;

/* settings.c */
extern const struct value_type setting_type, boot_type;

/* The parts that compound types are made of. Each appends to the canonical text. */
int value_read_size(struct value_reader *reader, const char *text, uint64_t *size);
int value_read_range(struct value_reader *reader, char *text, bool of_times, void **range);

/* A list such as 0,2,4-7. */
int value_read_numbers(struct value_reader *reader, char *text, Iolab__Numbers **numbers);

/* Returns the enum value that `text` names, or -1. */
int value_read_choice(struct value_reader *reader, const char *text);

/*
 * Reads fio's "READ,WRITE,TRIM", where one part stands for all and an empty one for the default.
 * `read_part` is called for each of the first two that is not empty.
 */
int value_read_directions(struct value_reader *reader, char *text,
                          int (*read_part)(struct value_reader *reader, char *text, bool is_write));
