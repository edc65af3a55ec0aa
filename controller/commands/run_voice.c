/* What a run says on standard error: notes and troubles. */
#include "controller/commands/run.h"

#include <stdlib.h>
#include <string.h>

#include "controller/fleet/turns.h"
#include "controller/fleet/volumes.h"
#include "controller/output/console.h"

#define MOST_MACHINES_NAMED 8 /* for one trouble */
#define MOST_TOLD_OF_CHECKS 6 /* for one machine */

static void tell(struct run *run, const char *machine, const char *text)
{
    struct arena *arena = &run->call->arena;

    console_say("%s: %s", machine, text);
    *ARENA_PUSH(arena, run->notices, run->notice_count) =
        arena_printf(arena, "%s: %s", machine, text);
}

/* Each thing is said once for a machine, and for only so many machines. */
void run_tell_trouble(void *context, const char *machine, const char *text)
{
    struct run *run = context;
    json_t *machines = json_object_get(run->told, text);

    if (!machines)
        json_object_set_new_nocheck(run->told, text, machines = json_object());
    if (json_object_get(machines, machine))
        return;
    json_object_set_new(machines, machine, json_true());
    if (json_object_size(machines) <= MOST_MACHINES_NAMED)
        tell(run, machine, text);
}

void run_tell_untold(const struct run *run)
{
    for (void *at = json_object_iter(run->told); at; at = json_object_iter_next(run->told, at)) {
        size_t count = json_object_size(json_object_iter_value(at));

        if (count > MOST_MACHINES_NAMED)
            console_say("%zu more machines: %s", count - MOST_MACHINES_NAMED,
                        json_object_iter_key(at));
    }
}

static bool same_clearance(struct clearance a, struct clearance b)
{
    return a.status == b.status && a.error && b.error && !strcmp(a.error, b.error);
}

/* Tells of the first case with some trouble, counting the later ones that share it. */
static void tell_of_case(struct run *run, const struct member *member, size_t index, bool *told)
{
    struct clearance clearance = member->clearances[index];
    const char *variant = run->plan.cases[index].variant;
    struct text line = {0};
    size_t count = 1;

    for (size_t later = index + 1; later < run->plan.case_count; later++) {
        if (same_clearance(member->clearances[later], clearance)) {
            told[later] = true;
            count++;
        }
    }
    text_printf(&line, "%s", trial_status_name(clearance.status));
    if (count == 1 && *variant)
        text_printf(&line, " (%s)", variant);
    else if (count < run->plan.case_count)
        text_printf(&line, " (%zu of %zu cases)", count, run->plan.case_count);
    text_printf(&line, ": %s", clearance.error ? clearance.error : "the agent gave no reason");
    run_tell_trouble(run, member->link->machine->name, line.data);
    text_free(&line);
}

static void tell_of_machine(struct run *run, const struct member *member)
{
    const char *name = member->link->machine->name;
    bool *told = xcalloc(run->plan.case_count, sizeof *told);
    size_t said = 0;

    for (size_t i = 0; i < member->opened->n_notes; i++)
        run_tell_trouble(run, name,
                         arena_printf(&run->call->arena, "note: %s", member->opened->notes[i]));
    for (size_t i = 0; i < run->plan.case_count && said <= MOST_TOLD_OF_CHECKS; i++) {
        if (told[i] || member->clearances[i].status == TRIAL_OK)
            continue;
        if (said++ < MOST_TOLD_OF_CHECKS)
            tell_of_case(run, member, i, told);
        else
            run_tell_trouble(run, name, "more cases cannot run; `iolab show` will list them");
    }
    free(told);
}

/* One that the controller has worked out itself, and is kept with the run as the agent's are. */
static void note(struct run *run, const struct member *member, const char *text)
{
    run_tell_trouble(run, member->id.machine, arena_printf(&run->call->arena, "note: %s", text));
    turns_warn(&run->dispatch, member, text);
}

/* Agents that take turns do not compete. */
static void tell_of_shared_devices(struct run *run)
{
    json_t *users = json_object();

    for (size_t i = 0; run->plan.schedule != SCHEDULE_SERIAL && i < run->dispatch.count; i++) {
        const Iolab__Opened *opened = run->dispatch.members[i].opened;
        const char *name = run->machines.list[i].name;

        for (size_t u = 0; opened && opened->boot_id && u < opened->n_uses; u++) {
            const char *device = opened->uses[u]->device, *key, *first;

            if (!device)
                continue;
            key = arena_printf(&run->call->arena, "%s %s", opened->boot_id, device);
            first = json_string_value(json_object_get(users, key));
            if (!first)
                json_object_set_new(users, key, json_string(name));
            else if (strcmp(first, name) != 0)
                note(run, &run->dispatch.members[i],
                     arena_printf(&run->call->arena,
                                  "it shares one device, %s, with %s, so they "
                                  "compete; --schedule=serial has them take turns",
                                  device, first));
        }
    }
    json_decref(users);
}

void run_tell_checks(struct run *run)
{
    for (size_t i = 0; i < run->dispatch.count; i++) {
        const struct member *member = &run->dispatch.members[i];
        const char *unmounted =
            member->opened && run->earlier
                ? volumes_unmounted(&run->earlier[i], member->opened, &run->call->arena)
                : NULL;

        if (unmounted)
            note(run, member, unmounted);
        if (member->opened)
            tell_of_machine(run, member);
    }
    tell_of_shared_devices(run);
}

/* Its troubles are forgotten, so that they are told again if they come again. */
void run_tell_joined(void *context, const struct member *member)
{
    struct run *run = context;
    const char *name = member->link->machine->name;

    if (member->loss)
        json_object_del(json_object_get(run->told, member->loss), name);
    tell(run, name, "has rejoined the run");
    tell_of_machine(run, member);
}
