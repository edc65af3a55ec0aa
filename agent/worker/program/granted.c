#include "agent/worker/program/granted.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "proto/program.h"
#include "proto/wire.h"

static Worker__Program *look_up(const Worker__Machine *machine, const char *name)
{
    Worker__Program *found = NULL;

    for (size_t i = 0; i < machine->n_programs; i++) {
        Worker__Program *program = machine->programs[i];

        if (!strcmp(program->name, name))
            return program;
        if (program_answers_to(program->name, program->path, name))
            found = program;
    }
    return found;
}

static void refuse_stranger(const Worker__Machine *machine, const char *name, struct error *err)
{
    struct text names = {0};

    for (size_t i = 0; i < machine->n_programs; i++)
        text_join(&names, ", ", machine->programs[i]->name);
    error_set(err, ERROR_REFUSED,
              "the agent may not run %s; %s%.400s%sstart it with --allow-program %s=PATH, or give "
              "`iolab agents deploy` --program FILE",
              name, names.length ? "choose from " : "", text_string(&names),
              names.length ? ", or " : "", program_base_name(name));
    text_free(&names);
}

Worker__Program *granted_find(const Worker__Machine *machine, const char *name, struct error *err)
{
    Worker__Program *program = look_up(machine, name);

    if (!program)
        refuse_stranger(machine, name, err);
    else if (program_check_file(program->path, err))
        return NULL;
    return program;
}

void granted_mark_used(const Worker__Machine *machine, const Iolab__Open *open)
{
    for (size_t i = 0; i < machine->n_programs; i++)
        WIRE_SET(machine->programs[i], used, false);
    for (size_t i = 0; i < open->n_cases; i++) {
        for (size_t job = 0; job < open->cases[i]->n_jobs; job++) {
            const char *name = open->cases[i]->jobs[job]->program;
            Worker__Program *program = name ? look_up(machine, name) : NULL;

            if (program)
                program->used = true;
        }
    }
}

static void refresh_hash(Worker__Program *program, struct arena *arena)
{
    struct stat about = {0};
    char *stamp;

    (void)stat(program->path, &about); /* one that has gone then has no hash */
    stamp = arena_printf(arena, "%ju %ju %jd %jd.%ld", (uintmax_t)about.st_dev,
                         (uintmax_t)about.st_ino, (intmax_t)about.st_size,
                         (intmax_t)about.st_ctim.tv_sec, (long)about.st_ctim.tv_nsec);
    if (!text_equal(stamp, program->stamp))
        program->hash = program_hash(program->path, arena);
    program->stamp = stamp;
}

/* The last part of its name, unless that would stand for two. */
static const char *fact_name(const Worker__Machine *machine, const Worker__Program *program)
{
    const char *base = program_base_name(program->name);

    for (size_t i = 0; i < machine->n_programs; i++)
        if (machine->programs[i] != program && machine->programs[i]->used &&
            !strcmp(program_base_name(machine->programs[i]->name), base))
            return program->name;
    return base;
}

void granted_add_facts(struct facts *facts, const Worker__Machine *machine, struct arena *arena)
{
    for (size_t i = 0; i < machine->n_programs; i++) {
        Worker__Program *program = machine->programs[i];
        Iolab__Fact *fact;

        if (program->used)
            refresh_hash(program, arena);
        if (!program->used || !program->hash)
            continue;
        fact = *ARENA_PUSH(arena, facts->list, facts->count) =
            wire_new(arena, &iolab__fact__descriptor);
        fact->name = arena_printf(arena, PROGRAM_FACT "%s", fact_name(machine, program));
        fact->value = program->hash;
    }
}
