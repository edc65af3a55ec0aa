#include "agent/worker/settings/assignments.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "agent/os/settings.h"
#include "agent/worker/facts.h"

int assignment_failed(const struct assignment *assignment, struct error *err)
{
    return fail_at(err, "%s=%s", assignment->setting->name, assignment->setting->value);
}

const struct assignment *assignments_find(struct assignments assignments, const char *path)
{
    FOR_EACH (assignment, assignments)
        if (assignment->value && !strcmp(assignment->path, path))
            return assignment;
    return NULL;
}

/* A file of a cgroup can have a line for each disk. */
static bool is_for_same_place(const struct assignment *a, const struct assignment *b)
{
    size_t key = strcspn(a->value, " ");

    return !strcmp(a->path, b->path) && (a->kind != SETTING_CGROUP || !memchr(a->value, ':', key) ||
                                         !strncmp(a->value, b->value, key + 1));
}

static int add(struct assignments *assignments, struct assignment assignment, struct arena *arena,
               struct error *err)
{
    FOR_EACH (other, *assignments) {
        if (!assignment.value || !other->value || !is_for_same_place(&assignment, other))
            continue;
        if (!strcmp(assignment.value, other->value) &&
            text_equal(assignment.options, other->options))
            return 0;
        return refuse(err, "it contradicts %s=%s%s%s, which would hold at the same time; keep one",
                      other->setting->name, other->setting->value, other->options ? " mount=" : "",
                      other->options ? other->options : "");
    }
    *ARENA_PUSH(arena, assignments->list, assignments->count) = assignment;
    return 0;
}

static int check_grant(const Worker__Machine *machine, const char *name, struct error *err)
{
    enum setting_kind kind = setting_kind_of(name);

    if (kind == SETTING_UNKNOWN)
        return unsupported(err, "the agent does not know such a setting; upgrade it");
    if (kind == SETTING_KNOB)
        return entry_find(machine->knobs, machine->n_knobs, name)
                   ? 0
                   : refuse(err, "the agent has no such knob; grant it with --knob %s=PROGRAM",
                            strchr(name, '.') + 1);
    name = kind == SETTING_MOUNT ? "mkfs" : name;
    for (size_t i = 0; i < machine->n_allowed_settings; i++)
        if (!fnmatch(machine->allowed_settings[i], name, 0))
            return 0;
    return refuse(err, "the agent may not change it; grant that with --allow-setting %s", name);
}

static int check_device(const Worker__Machine *machine, const Worker__Target *target,
                        struct error *err)
{
    struct stat own, other;

    if (!target->device)
        return refuse(err, "target %s is a directory; name one that was granted with --device",
                      target->name);
    /* A name in /dev/disk follows its disk, and another may since have taken the old node. */
    if (stat(target->path, &own) || !os_is_disk(&own) || stat(target->given, &other) ||
        own.st_rdev != other.st_rdev)
        return refuse(err, "%s is no longer the device that the agent was given; restart the agent",
                      target->given);
    for (size_t i = 0; i < machine->n_targets; i++) {
        const Worker__Target *guard = machine->targets[i];

        if (guard->device && guard->read_only && !stat(guard->path, &other) &&
            os_disks_overlap(own.st_rdev, other.st_rdev))
            return refuse(err, "the agent has %s read-only; use another device", guard->path);
    }
    return 0;
}

char *assignment_disk_contents(const struct assignment *assignment, struct arena *arena)
{
    int fd = open(assignment->path, O_RDONLY | O_CLOEXEC);
    struct text contents = {0};

    os_disk_contents(fd, &contents);
    if (fd >= 0)
        close(fd);
    return text_finish(&contents, arena);
}

static int add_filesystems(struct assignments *assignments, const struct policy *policy,
                           const Iolab__Job *job, struct assignment assignment, bool destroy_data,
                           struct error *err)
{
    const Iolab__Entry *mount = entry_find(job->settings, job->n_settings, "mount");

    assignment.options = mount ? mount->value : "defaults";
    if (!job->target || job->readonly)
        return refuse(err, "it needs a device as target=, and cannot be readonly");
    for (size_t i = 0; i < job->target->n_names; i++) {
        assignment.target = policy_target_named(policy, job->target->names[i], err);
        if (!assignment.target || check_device(policy->machine, assignment.target, err))
            return -1;
        assignment.path = assignment.target->path;
        if (!destroy_data)
            return refuse(err,
                          "it would destroy what %s holds (%s); add --destroy-data to allow it",
                          assignment.path, assignment_disk_contents(&assignment, policy->arena));
        job->target->names[i] = assignment.target->name;
        assignment.group =
            arena_printf(policy->arena, "mkfs.%s", strrchr(assignment.path, '/') + 1);
        if (add(assignments, assignment, policy->arena, err))
            return -1;
    }
    return 0;
}

static int add_early(struct assignments *assignments, const struct policy *policy,
                     const Iolab__Job *job, const Iolab__Entry *setting, bool destroy_data,
                     struct error *err)
{
    struct assignment assignment = {setting_kind_of(setting->name), setting,
                                    .value = setting->value};
    const Worker__Machine *machine = policy->machine;

    if (check_grant(machine, setting->name, err))
        return -1;
    if (assignment.kind == SETTING_MOUNT && !entry_find(job->settings, job->n_settings, "mkfs"))
        return refuse(err, "iolab mounts only what it has made; set mkfs too");
    if (assignment.kind == SETTING_MOUNT)
        return os_check_mount_options(setting->value, err);
    if (assignment.kind == SETTING_MKFS)
        return add_filesystems(assignments, policy, job, assignment, destroy_data, err);
    if (assignment.kind != SETTING_KNOB)
        return 0;
    assignment.path = entry_find(machine->knobs, machine->n_knobs, setting->name)->value;
    assignment.group = setting->name;
    return add(assignments, assignment, policy->arena, err);
}

/* Such a job would be measured on a filesystem, and stored as if it had used the bare device. */
static int check_bare_use(struct assignments assignments, const struct policy *policy,
                          const Iolab__Job *job, struct error *err)
{
    if (!job->target || entry_find(job->settings, job->n_settings, "mkfs"))
        return 0;
    for (size_t i = 0; i < job->target->n_names; i++) {
        const Worker__Target *target = policy_target_named(policy, job->target->names[i], err);

        if (target && target->device && assignments_find(assignments, target->path))
            return refuse(err,
                          "job %s uses %s while another has a filesystem on it; give both the "
                          "same mkfs, or part them with stonewall",
                          job->name, target->path);
    }
    return 0;
}

int assignments_begin(struct assignments *assignments, const struct policy *policy,
                      const Iolab__Case *workload, bool destroy_data, struct error *err)
{
    *assignments = (struct assignments){0};
    for (size_t i = 0; i < workload->n_jobs; i++) {
        const Iolab__Job *job = workload->jobs[i];

        for (size_t k = 0; k < job->n_settings; k++)
            if (add_early(assignments, policy, job, job->settings[k], destroy_data, err))
                return fail_at(err, "%s", job->settings[k]->name);
    }
    for (size_t i = 0; assignments->count && i < workload->n_jobs; i++)
        if (check_bare_use(*assignments, policy, workload->jobs[i], err))
            return -1;
    return 0;
}

/* While a run is checked, a filesystem that is to be made is not yet on its device. */
static void add_disks_of(struct os_disks *disks, const Worker__Target *target, struct arena *arena)
{
    Worker__Target device = {.path = target->given, .device = true};

    os_add_disks(disks, facts_mount(target->made ? &device : target, arena), arena);
}

static struct os_disks disks_of_job(const struct layout *layout, size_t job, struct arena *arena)
{
    struct words seen = {0};
    struct os_disks disks = {0};

    for (size_t t = 0; t < layout->thread_count; t++) {
        const struct thread_layout *thread = &layout->threads[t];

        for (size_t i = 0; thread->job_index == job && thread->files && i < thread->file_count;
             i++) {
            const Worker__Target *target = thread->files[i]->place.target;

            if (names_find(seen.list, seen.count, target->name) >= 0)
                continue;
            *ARENA_PUSH(arena, seen.list, seen.count) = target->name;
            add_disks_of(&disks, target, arena);
        }
    }
    return disks;
}

static int add_files(struct assignments *assignments, struct assignment assignment, dev_t disk,
                     struct arena *arena, struct error *err)
{
    struct os_values files = {0};

    if (os_setting_files(assignment.setting, disk, &files, arena, err))
        return -1;
    assignment.group = assignment.kind == SETTING_QUEUE
                           ? arena_printf(arena, "queue.%s", os_disk_name(disk, arena))
                           : "kernel";
    FOR_EACH (file, files) {
        assignment.path = file->path;
        assignment.value = file->value;
        assignment.comes_later = file->comes_later;
        if (add(assignments, assignment, arena, err))
            return -1;
    }
    return 0;
}

static bool has_line_for_each_disk(const char *name)
{
    return words_contain("cgroup.io.max cgroup.io.latency", name);
}

/* The cgroup's own files, such as cgroup.procs, are no limits, and could move other processes. */
static int add_limit(struct assignments *assignments, const struct policy *policy,
                     struct assignment assignment, dev_t disk, struct error *err)
{
    struct arena *arena = policy->arena;
    const char *file = strchr(assignment.setting->name, '.') + 1, *parent, *number;

    if (strchr(file, '/') || !strchr(file, '.') || text_starts_with(file, "cgroup."))
        return refuse(err, "name a file of a controller, such as cgroup.memory.max");
    parent = os_cgroup_parent(arena_strndup(arena, file, strcspn(file, ".")), arena, err);
    if (!parent)
        return -1;
    assignment.path = arena_printf(arena, "%s/%s/%s", parent, policy->machine->scratch_name, file);
    if (has_line_for_each_disk(assignment.setting->name)) {
        number = os_cgroup_disk(disk, arena);
        if (!number)
            return unsupported(err, "the job's files are on no disk; choose a target that is");
        if (!strcmp(assignment.value, "max"))
            assignment.value = text_ends_with(file, ".max") ? "rbps=max" : "target=max";
        assignment.value = arena_printf(arena, "%s %s", number, assignment.value);
    }
    return add(assignments, assignment, arena, err);
}

static int add_late(struct assignments *assignments, const struct policy *policy,
                    const struct layout *layout, size_t job, const Iolab__Entry *setting,
                    struct error *err)
{
    struct assignment assignment = {setting_kind_of(setting->name), setting,
                                    .value = setting->value};
    struct os_disks disks = {(uint64_t[]){0}, .count = 1};

    if (assignment.kind == SETTING_KNOB || assignment.kind == SETTING_MKFS ||
        assignment.kind == SETTING_MOUNT)
        return 0;
    if (assignment.kind == SETTING_QUEUE || has_line_for_each_disk(setting->name))
        disks = disks_of_job(layout, job, policy->arena);
    if (!disks.count)
        return unsupported(err, "the job has no files on a disk that iolab can find; choose "
                                "another target, or set it in another job");
    FOR_EACH (disk, disks)
        if (assignment.kind == SETTING_CGROUP
                ? add_limit(assignments, policy, assignment, (dev_t)*disk, err)
                : add_files(assignments, assignment, (dev_t)*disk, policy->arena, err))
            return -1;
    return 0;
}

int assignments_complete(struct assignments *assignments, const struct policy *policy,
                         const struct layout *layout, struct error *err)
{
    for (size_t i = 0; i < layout->workload->n_jobs; i++) {
        const Iolab__Job *job = layout->workload->jobs[i];

        for (size_t k = 0; k < job->n_settings; k++)
            if (add_late(assignments, policy, layout, i, job->settings[k], err))
                return fail_at(err, "%s", job->settings[k]->name);
    }
    return 0;
}
