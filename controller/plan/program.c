#include "controller/plan/program.h"

#include <string.h>

#include "controller/plan/arguments.h"
#include "proto/bounds.h"
#include "proto/capture.h"
#include "proto/job.h"

/* Any other field of Job is about I/O that iolab itself does. */
static const char of_programs_too[] =
    "ioengine role program arguments grace_time numjobs exitall runtime time_based startdelay "
    "target directory readonly cpus_allowed cpus_allowed_policy sample_interval trial_timeout "
    "stacks";

/* The value's `message` is its text, with any $ncpus or the like worked out. */
static int keep_text(struct value_reader *reader, char *text, size_t most)
{
    if (strlen(text) > most)
        return fail(reader->err, "it is longer than %zu bytes; shorten it", most);
    text_printf(&reader->canonical, "%s", text);
    reader->value->message = text;
    return 0;
}

static int read_text(struct value_reader *reader, char *text)
{
    return keep_text(reader, text, MAX_PATH_BYTES);
}

static int read_arguments(struct value_reader *reader, char *text)
{
    if (!arguments_split(text, &(struct substitutes){.job_name = ""}, reader->arena, reader->err))
        return -1;
    return keep_text(reader, text, SIZE_MAX);
}

static int read_capture(struct value_reader *reader, char *text)
{
    regex_t compiled;

    if (strchr(reader->option->name, ':'))
        return fail(reader->err, "a capture's name has no ':'; rename it");
    if (capture_compile(&compiled, text, reader->err))
        return -1;
    regfree(&compiled);
    return keep_text(reader, text, MAX_PATTERN_BYTES);
}

const struct value_type program_type = {"name or path", read_text};
const struct value_type arguments_type = {"words", read_arguments};
const struct value_type param_type = {"text", read_text};
const struct value_type capture_type = {"pattern", read_capture};

/* What one reading of a job's arguments met. */
struct reading {
    const struct plan_job *job;
    const struct machine_sizes *machine; /* NULL for this one */
    struct arena *arena;
    bool used[MAX_SLOTS];
    const char *unknown; /* the first param.NAME that the job lacks */
};

static char *text_of(struct reading *reading, const char *option)
{
    const struct plan_job *job = reading->job;
    const struct value *value = plan_job_value(job, option);
    size_t slot = option_set_slot(job->options, option);
    struct value resolved;
    const char *note;

    if (!value)
        return NULL;
    reading->used[slot] = true;
    if (value->per_machine && reading->machine &&
        !value_read(job->options->at[slot], value->text, reading->machine, reading->arena,
                    &resolved, &note, &(struct error){0}))
        return resolved.message;
    return value->message;
}

static const char *look_up(void *context, const char *option)
{
    struct reading *reading = context;
    const char *text = text_of(reading, option);

    reading->unknown = text || reading->unknown ? reading->unknown : option;
    return text;
}

static Iolab__Names *split(struct reading *reading, uint64_t runtime, struct error *err)
{
    const char *text = text_of(reading, "arguments");

    return arguments_split(text ? text : "",
                           &(struct substitutes){reading->job->name, runtime, look_up, reading},
                           reading->arena, err);
}

/* Its path, with each {NAME} put in. */
static char *path_of(struct reading *reading)
{
    const char *text = text_of(reading, "program");

    return text ? arguments_fill(text, &(struct substitutes){.param = look_up, .context = reading},
                                 reading->arena)
                : NULL;
}

static bool uses_param(const struct plan_job *job, const struct option *param)
{
    struct arena arena = {0};
    struct reading reading = {job, .arena = &arena};
    bool is_sound = split(&reading, 0, &(struct error){0});

    (void)path_of(&reading);
    arena_free(&arena);
    return !is_sound || reading.used[option_set_slot(job->options, param->name)];
}

const char *program_option_needs(const struct option *option, const struct plan_job *job,
                                 const Iolab__Job *message)
{
    if (!job_runs_program(message))
        return NULL;
    if (option->type == &param_type && !uses_param(job, option))
        return "its name in braces among the arguments, as in `-- ./repro {flag}`";
    if (protobuf_c_message_descriptor_get_field_by_name(&iolab__job__descriptor, option->name) &&
        !words_contain(of_programs_too, option->name))
        return "a job that is not a program";
    return NULL;
}

int program_check(const struct draft_job *written, const struct plan_job *job, struct error *err)
{
    const struct setting *setting = written->settings[option_slot("arguments")];
    struct arena arena = {0};
    struct reading reading = {job, .arena = &arena};
    int status = split(&reading, MAX_TIME, err) ? 0 : -1;

    if (!status && !reading.unknown && path_of(&reading))
        setting = written->settings[option_slot("program")];
    if (!status && reading.unknown) {
        const char *name = reading.unknown + strlen(PARAM_PREFIX);

        status = fail(err,
                      setting->place[0] == '-' && !setting->place[2]
                          ? "nothing sets {%s}; add --vary %s=A,B, or write {{%s}} to pass the "
                            "braces on"
                          : "nothing sets {%s}; add %s=VALUE, or write \\{%s\\} to pass the "
                            "braces on",
                      name, reading.unknown, name);
    }
    arena_free(&arena);
    return status ? fail_at(err, "%s", setting->place) : 0;
}

int program_encode(const struct plan_job *job, const struct machine_sizes *machine,
                   Iolab__Job *message, struct arena *arena, struct error *err)
{
    struct reading reading = {job, machine, .arena = arena};

    message->program = path_of(&reading);
    message->arguments = NULL;
    if (!plan_job_value(job, "arguments"))
        return 0;
    message->arguments = split(&reading, message->runtime, err);
    return message->arguments || !machine ? 0 : fail_at(err, "job %s: arguments", job->name);
}
