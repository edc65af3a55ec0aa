#include "controller/plan/draft.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/suggest.h"
#include "controller/model/boot.h"
#include "controller/plan/arguments.h"
#include "controller/plan/fio_names.h"
#include "controller/plan/program.h"
#include "proto/bounds.h"

#define MAX_NOTES 32
#define MAX_FAULTS 40
#define MAX_VALUE_BYTES 65536
#define MAX_LEVEL_BYTES_IN_ALL (4u << 20)

void draft_note(struct draft *draft, const char *note)
{
    for (size_t i = 0; i < draft->note_count; i++)
        if (!strcmp(draft->notes[i], note))
            return;
    if (draft->note_count < MAX_NOTES)
        *ARENA_PUSH(draft->arena, draft->notes, draft->note_count) = note;
}

int draft_add_fault(struct draft *draft, struct error *err)
{
    for (size_t i = 0; i < draft->fault_count; i++)
        if (!strcmp(draft->faults[i], err->text))
            return 0;
    if (draft->fault_count == MAX_FAULTS)
        return fail(err, "there are more faults than those %d; mend them to see the rest",
                    MAX_FAULTS);
    *ARENA_PUSH(draft->arena, draft->faults, draft->fault_count) =
        arena_strdup(draft->arena, err->text);
    return 0;
}

static char *expand_environment(struct arena *arena, const char *text, struct error *err)
{
    struct text out = {0};

    for (const char *start; out.length <= MAX_VALUE_BYTES && (start = strstr(text, "${"));) {
        size_t length = strcspn(start + 2, "}");
        const char *name = arena_strndup(arena, start + 2, length), *value = getenv(name);

        if (!start[2 + length] || !value) {
            error_set(err, ERROR_FAILED,
                      start[2 + length] ? "${%s} is not set in the environment; export it first"
                                        : "${%s has no closing brace; add it",
                      name);
            text_free(&out);
            return NULL;
        }
        text_printf(&out, "%.*s%s", (int)(start - text), text, value);
        text = start + 2 + length + 1;
    }
    text_printf(&out, "%s", text);
    for (size_t i = 0; i < out.length; i++)
        if (out.data[i] == '\t')
            out.data[i] = ' ';
    if (out.length <= MAX_VALUE_BYTES && text_is_plain(out.data))
        return text_trim(text_finish(&out, arena));
    if (out.length > MAX_VALUE_BYTES)
        error_set(err, ERROR_FAILED, "it is longer than %d bytes; shorten it", MAX_VALUE_BYTES);
    else
        error_set(err, ERROR_FAILED, "it has a control character, or is not UTF-8; retype it");
    text_free(&out);
    return NULL;
}

int draft_section(struct draft *draft, const char *name, const char *place, struct error *err)
{
    name = expand_environment(draft->arena, name, err);
    if (!name)
        return fail_at(err, "%s", place);
    if (!*name || strlen(name) > MAX_NAME_BYTES)
        return fail(err, "%s: a job needs a name, of at most %d bytes", place, MAX_NAME_BYTES);
    draft->section++;
    draft->current = &draft->globals;
    if (!strcasecmp(name, "global"))
        return 0;
    if (draft->job_count == MAX_JOBS_PER_PLAN)
        return fail(err, "%s: a plan has at most %d jobs; split it, or use numjobs", place,
                    MAX_JOBS_PER_PLAN);
    draft->current = arena_copy(draft->arena, &draft->globals, sizeof draft->globals);
    draft->current->section_name = name;
    draft->current->place = place;
    *ARENA_PUSH(draft->arena, draft->jobs, draft->job_count) = draft->current;
    return 0;
}

void draft_begin_overrides(struct draft *draft)
{
    draft->section++;
    draft->current = &draft->globals;
    draft->overriding = true;
}

static bool has_directions(const struct option *option)
{
    return option->type == &size_pair_type || option->type == &count_pair_type ||
           option->type == &range_pair_type || option->type == &split_type;
}

/* As in fio, an empty half of "READ,WRITE" keeps the earlier value. NULL on failure. */
static const char *fill_halves(const struct draft *draft, const struct option *option,
                               const char *text, struct error *err)
{
    size_t slot = option_set_slot(draft->options, option->name);
    const struct setting *old = draft->current->settings[slot];
    char *rest = arena_strdup(draft->arena, text), *halves[2], *old_rest;

    if (!has_directions(option) || !strchr(text, ','))
        return text;
    halves[0] = text_trim(strsep(&rest, ","));
    halves[1] = text_trim(strsep(&rest, ","));
    for (size_t i = 0; draft->overriding && !old && i < draft->job_count; i++)
        old = draft->jobs[i]->settings[slot];
    if (!old || (*halves[0] && *halves[1]))
        return text;
    if (old->swept || draft->overriding) {
        error_set(err, ERROR_FAILED, "its empty half could stand for what %s sets; write both",
                  old->place);
        return NULL;
    }
    old_rest = arena_strdup(draft->arena, old->levels->text);
    for (size_t i = 0; i < 2; i++) {
        char *old_half =
            old_rest ? strsep(&old_rest, ",") : arena_strdup(draft->arena, old->levels->text);

        halves[i] = *halves[i] ? halves[i] : old_half;
    }
    return arena_printf(draft->arena, "%s,%s%s%s", halves[0], halves[1], rest ? "," : "",
                        rest ? rest : "");
}

static int add_level(struct draft *draft, struct setting *setting, const char *text,
                     struct error *err)
{
    const struct option *option = setting->option;
    struct machine_sizes machine = own_machine_sizes();
    struct level *level;
    const char *note;

    draft->level_bytes += strlen(text) + 16;
    if (setting->level_count == MAX_LEVELS || draft->level_bytes > MAX_LEVEL_BYTES_IN_ALL)
        return fail(err, "a sweep has at most %d levels, and a plan 4 MiB of values; use fewer",
                    MAX_LEVELS);
    level = ARENA_PUSH(draft->arena, setting->levels, setting->level_count);
    text = *text                                ? text
           : option->type == &param_type        ? EMPTY_PARAM
           : !strcmp(option->name, "boot_args") ? NO_BOOT_ARGUMENTS
                                                : text;
    text = fill_halves(draft, option, text, err);
    if (!text ||
        (draft->is_decimal
             ? value_read_decimal(option, text, draft->arena, &level->value, &note, err)
             : value_read(option, text, &machine, draft->arena, &level->value, &note, err)))
        return -1;
    if (note)
        draft_note(draft, note);
    level->text = level->value.text;
    for (const struct level *earlier = setting->levels; earlier < level; earlier++)
        if (!strcmp(earlier->text, level->text))
            return fail(err, "the sweep has %s twice; keep one", level->text);
    if (!option->stands_for)
        return 0;
    return value_read(&options[option_slot(option->name)],
                      option->translate(&level->value, draft->arena), &machine, draft->arena,
                      &level->value, &note, err);
}

/* Braces that mean something else in this option's text make no sweep. */
static const char *find_brace(const struct option *option, const char *text, char brace)
{
    if (option->type == &capture_type)
        return NULL;
    return option->type == &arguments_type || option->type == &program_type
               ? arguments_find_brace(text, brace)
               : strchr(text, brace);
}

/* "A{B,C}D" has the levels ABD and ACD. */
static int add_levels(struct draft *draft, struct setting *setting, const char *text,
                      struct error *err)
{
    const struct option *option = setting->option;
    const char *open = find_brace(option, text, '{'), *close = find_brace(option, text, '}');

    if (!open && !close)
        return add_level(draft, setting, text, err);
    if (!open || !close || close < open || find_brace(option, open + 1, '{') ||
        find_brace(option, close + 1, '}'))
        return fail(err, "a sweep has one pair of braces, as in {a,b}");
    if (option->traits & NO_SWEEP || !strcmp(option->name, "role"))
        return fail(err, "it shapes the whole run, and cannot be swept; give it one value");
    setting->swept = true;
    for (const char *at = open + 1; at <= close; at++) {
        struct text part = {0};
        const char *level;

        for (; at < close && *at != ','; at++) {
            at += at[0] == '\\' && at[1] == ',';
            text_append(&part, at, 1);
        }
        level = text_trim(text_finish(&part, draft->arena));
        if (add_level(
                draft, setting,
                arena_printf(draft->arena, "%.*s%s%s", (int)(open - text), text, level, close + 1),
                err))
            return -1;
    }
    return 0;
}

static bool same_levels(const struct setting *a, const struct setting *b)
{
    for (size_t i = 0; i < MIN(a->level_count, b->level_count); i++)
        if (strcmp(a->levels[i].value.text, b->levels[i].value.text) != 0)
            return false;
    return a->level_count == b->level_count;
}

static int check_conflict(const struct setting *old, const struct setting *given, struct error *err)
{
    const char *name = given->option->name;

    if (!old || same_levels(old, given))
        return 0;
    assert(old->levels && given->levels);
    if (old->section == given->section && given->place[0] == '-' && old->option == given->option)
        return fail(err, "it is given twice, as %s and %s; to try each, write --vary %s=%s,%s",
                    old->levels->text, given->levels->text, name, old->levels->text,
                    given->levels->text);
    if (old->section == given->section)
        return fail(err, "it contradicts %s=%s at %s; keep one", old->option->name,
                    old->levels->text, old->place);
    return 0;
}

/* As in fio, a filename adds to those that the job has. Returns all of them, or NULL. */
static const char *add_to_files(struct draft *draft, const struct setting *old,
                                const struct setting *given, const char *text, struct error *err)
{
    if (!old || given->overrides || strcmp(given->option->name, "filename") != 0 || !*text ||
        text_equal(old->levels->text, text))
        return text;
    if (old->swept || strchr(text, '{')) {
        error_set(err, ERROR_FAILED,
                  "it would add to the filename at %s, and one of the two is swept; list all the "
                  "files in each level",
                  old->place);
        return NULL;
    }
    if (old->section != given->section)
        draft_note(draft,
                   arena_printf(draft->arena, "as in fio, a job's filename adds to the one at %s",
                                old->place));
    return arena_printf(draft->arena, "%s:%s", old->levels->text, text);
}

bool draft_job_is_setup(const struct draft_job *job)
{
    const struct setting *role = job->settings[option_slot("role")];

    return role && role->levels->value.number == IOLAB__ROLE__ROLE_SETUP;
}

bool setting_sweeps_job(const struct setting *setting, const struct draft_job *job)
{
    return setting->swept &&
           (setting->option->traits & (CHOOSES_FILES | SLOW) || !draft_job_is_setup(job));
}

static int ignore(struct draft *draft, const char *name, const char *value, struct error *err)
{
    if (fio_name_judge(name, value, err))
        return -1;
    if (words_contain("output output-format minimal", name))
        draft_note(draft, "iolab prints its results; for a file, add --format json > FILE");
    if (!words_contain(text_string(&draft->ignored), name))
        text_join(&draft->ignored, " ", name);
    return 0;
}

static int apply(struct draft *draft, struct setting *setting, const char *value, struct error *err)
{
    size_t slot = option_set_slot(draft->options, setting->option->name);
    struct draft_job *current = draft->only ? draft->only : draft->current;
    const char *whole;

    if (!value)
        value = setting->option->type == &boolean_type ? "1" : "";
    if (setting->option->traits & PROSE) {
        const char *expanded = expand_environment(draft->arena, value, err);

        if (*value && (!draft->description || draft->overriding))
            draft->description = expanded ? expanded : value;
        return 0;
    }
    value = expand_environment(draft->arena, value, err);
    whole = value ? add_to_files(draft, current->settings[slot], setting, value, err) : NULL;
    if (!whole || add_levels(draft, setting, whole, err) ||
        (whole == value && check_conflict(current->settings[slot], setting, err)))
        return -1;
    current->settings[slot] = setting;
    for (size_t i = 0; draft->overriding && !draft->only && i < draft->job_count; i++)
        if (!setting->swept || setting_sweeps_job(setting, draft->jobs[i]))
            draft->jobs[i]->settings[slot] = setting;
    return 0;
}

static int set(struct draft *draft, const char *name, const char *value, const char *place,
               struct error *err)
{
    const struct option *option = option_find(name);
    struct setting *setting;

    if (!option && ignore(draft, name, value, err))
        return fail_at(err, "%s", place);
    if (!draft->current)
        return fail(err, "%s: %s comes before any section; put [global] or a job's [name] above it",
                    place, name);
    if (!option)
        return 0;
    option = option_set_take(draft->options, option, name, draft->arena, err);
    if (!option)
        return fail_at(err, "%s", place);
    setting = ARENA_NEW(draft->arena, struct setting);
    *setting = (struct setting){
        .option = option,
        .place = place,
        .section = draft->section,
        .global = draft->current == &draft->globals && !draft->only,
        .names_job = draft->only != NULL,
        .overrides = draft->overriding,
    };
    if (!apply(draft, setting, value, err))
        return 0;
    return place[0] == '-' ? fail_at(err, "%s", place)
                           : fail_at(err, "%s: %s", place, option->name);
}

/* An error before any section suggests that the file is not a plan, so reading ends there. */
int draft_set(struct draft *draft, const char *name, const char *value, const char *place,
              struct error *err)
{
    if (!set(draft, name, value, place, err))
        return 0;
    return draft->current && draft->level_bytes <= MAX_LEVEL_BYTES_IN_ALL
               ? draft_add_fault(draft, err)
               : -1;
}
