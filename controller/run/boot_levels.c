/* What each case is to be booted with, and whether that can be done. */
#include "controller/run/boots.h"

#include <string.h>

#include "controller/fleet/guest/guest.h"

static const char *const booting_options[] = {"boot", "boot_args", "mkfs", "mount"};

static const char *job_text(const struct plan_job *job, const char *option)
{
    const struct value *value = plan_job_value(job, option);

    return value && *value->text ? value->text : NULL;
}

static const char *case_text(const struct plan_case *which, const char *option)
{
    const char *text = NULL;

    for (size_t i = 0; !text && i < which->job_count; i++)
        text = job_text(&which->jobs[i], option);
    return text;
}

struct boot_level boots_level(const struct plan_case *which, const struct machine *machine)
{
    const char *arguments = case_text(which, "boot_args");

    return (struct boot_level){case_text(which, "boot"),
                               text_equal(arguments, NO_BOOT_ARGUMENTS) ? "" : arguments,
                               machine->guest ? case_text(which, "mkfs") : NULL,
                               machine->guest ? case_text(which, "mount") : NULL};
}

/* Jobs that run together, or share files, are in one boot. */
static int check_agreement(const struct plan *plan, const struct plan_case *which, size_t count,
                           struct error *err)
{
    const struct plan_case *head = &plan->cases[which->chain];

    for (size_t i = 0; i < count; i++) {
        const char *option = booting_options[i], *level = case_text(which, option);
        bool agrees = text_equal(level, case_text(head, option));

        for (size_t job = 0; job < which->job_count; job++)
            agrees &= !job_text(&which->jobs[job], option) ||
                      text_equal(job_text(&which->jobs[job], option), level);
        if (!agrees)
            return fail(err,
                        "job %s runs in one boot with a job that has another %s; set that in "
                        "[global], or with a flag",
                        which->jobs[which->job_count - 1].name, option);
    }
    return 0;
}

static int check_guest_case(const struct plan_case *which, const struct machine *machine,
                            struct error *err)
{
    struct boot_level level = boots_level(which, machine);

    for (size_t i = 0; (level.mkfs || level.mount) && i < which->job_count; i++) {
        const char *target = job_text(&which->jobs[i], "target");

        if (target && strcmp(target, GUEST_MAIN_DISK) != 0)
            return fail(err,
                        "job %s: in a guest, mkfs and mount are for the target `" GUEST_MAIN_DISK
                        "`; drop them, or target=%s",
                        which->jobs[i].name, target);
    }
    return guest_check(machine->guest, level, err);
}

int boots_check(const struct plan *plan, const struct machines *machines, struct error *err)
{
    const struct machine *first = machines->list;
    size_t kernels = 0, arguments = 0;

    for (const struct plan_case *which = plan->cases; which < plan->cases + plan->case_count;
         which++) {
        kernels += case_text(which, "boot") != NULL;
        arguments += case_text(which, "boot_args") != NULL;
        if (check_agreement(plan, which, first->guest ? COUNT_OF(booting_options) : 2, err) ||
            (first->guest && check_guest_case(which, first, err)))
            return -1;
    }
    if (kernels && kernels < plan->case_count)
        return fail(err, "only some jobs have a boot; give the others one too");
    FOR_EACH (machine, *machines)
        if (kernels + arguments && !machine->guest && !machine->boot)
            return fail(err,
                        "%s needs a machine that iolab can boot, and %s is not one; add --guest, "
                        "or use one that has `iolab agents add ... --boot PROGRAM`",
                        kernels ? "boot" : "boot_args", machine->name);
    return 0;
}
