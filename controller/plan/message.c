/* A plan's jobs as the agents are sent them. */
#include "controller/plan/plan.h"

#include <limits.h>
#include <stdlib.h>

#include "controller/plan/program.h"
#include "proto/wire.h"

const struct value *plan_job_value(const struct plan_job *job, const char *option)
{
    size_t slot = option_set_slot(job->options, option);

    return slot < job->options->count ? job->values[slot] : NULL;
}

Iolab__Job *plan_job_message(const struct plan_job *job, const struct machine_sizes *machine,
                             struct arena *arena, struct error *err)
{
    Iolab__Job *message = wire_new(arena, &iolab__job__descriptor);

    message->name = arena_strdup(arena, job->name);
    message->file_stem = arena_strdup(arena, job->file_stem);
    for (size_t slot = 0; slot < job->options->count; slot++) {
        const struct value *value = job->values[slot];
        struct value resolved;
        const char *note;

        if (!value)
            continue;
        resolved = *value;
        if (value->per_machine && machine &&
            value_read(job->options->at[slot], value->text, machine, arena, &resolved, &note,
                       err)) {
            (void)fail_at(err, "job %s: %s=%s", job->name, job->options->at[slot]->name,
                          value->text);
            return NULL;
        }
        option_encode(job->options->at[slot], &resolved, message, arena);
    }
    return program_encode(job, machine, message, arena, err) ? NULL : message;
}

/* With like_fio, a variant's groups are one chain, and they lie in a row. */
static uint32_t count_earlier_threads(const struct plan_case *which,
                                      const struct machine_sizes *machine)
{
    const struct option *numjobs = option_find("numjobs");
    struct arena arena = {0};
    uint64_t count = 0;

    while (which->follows) {
        which--;
        for (size_t i = 0; i < which->job_count; i++) {
            const struct value *written = plan_job_value(&which->jobs[i], "numjobs");
            struct value value = written ? *written : (struct value){.number = 1};
            struct error ignored; /* its own case reports it */
            const char *note;

            if (value.per_machine && machine)
                (void)value_read(numjobs, value.text, machine, &arena, &value, &note, &ignored);
            count += value.number;
        }
    }
    arena_free(&arena);
    return (uint32_t)count;
}

Iolab__Case *plan_case_message(const struct plan_case *which, const struct machine_sizes *machine,
                               struct arena *arena, struct error *err)
{
    Iolab__Case *message = wire_new(arena, &iolab__case__descriptor);

    for (size_t i = 0; i < which->job_count; i++) {
        Iolab__Job *job = plan_job_message(&which->jobs[i], machine, arena, err);

        if (!job)
            return NULL;
        if (plan_job_is_off(&which->jobs[i]))
            continue;
        *ARENA_PUSH(arena, message->jobs, message->n_jobs) = job;
        message->has_earlier_threads |= job->like_fio;
    }
    if (message->has_earlier_threads)
        message->earlier_threads = count_earlier_threads(which, machine);
    WIRE_SET(message, chain, which->chain);
    message->has_follows = message->follows = which->follows;
    message->has_after_setup = message->after_setup = which->after_setup;
    message->has_leads = message->leads = which->leads;
    return message;
}

void plan_anchor_directories(Iolab__Case *message, const char *here, struct arena *arena)
{
    for (size_t i = 0; i < message->n_jobs; i++) {
        Iolab__Job *job = message->jobs[i];
        const Iolab__Names *written = job->directory;

        if (job->target)
            continue;
        job->directory = wire_new(arena, &iolab__names__descriptor);
        for (size_t k = 0; k < (written ? written->n_names : 1); k++) {
            const char *path = written ? written->names[k] : here;
            char real[PATH_MAX];

            path = path[0] == '/' ? path : arena_printf(arena, "%s/%s", here, path);
            *ARENA_PUSH(arena, job->directory->names, job->directory->n_names) =
                arena_strdup(arena, realpath(path, real) ? real : path);
        }
    }
}
