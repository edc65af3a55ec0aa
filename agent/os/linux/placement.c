/* A thread's priorities, and the NUMA nodes of its CPUs and its memory. */
#include "agent/os/os.h"

#include <errno.h>
#include <linux/mempolicy.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/engines/priority.h"
#include "agent/os/linux/procfs.h"
#include "proto/bounds.h"

#define ONE_THREAD 1 /* for ioprio_set */
#define WORD_BITS (8 * sizeof(unsigned long))

/* Such as 0-3,8-11. NULL if there is no such node. */
static char *cpus_of_node(uint32_t node, struct arena *arena, struct error *err)
{
    char *list =
        procfs_read(arena, arena_printf(arena, "/sys/devices/system/node/node%u/cpulist", node));

    if (!list)
        error_set(err, ERROR_UNSUPPORTED, "this machine has no NUMA node %u; name others", node);
    return list;
}

static int bind_to_nodes(const Iolab__Numbers *nodes, struct arena *arena, struct error *err)
{
    uint32_t *cpus = NULL;
    size_t count = 0;

    for (size_t i = 0; i < nodes->n_numbers; i++) {
        char *rest = cpus_of_node(nodes->numbers[i], arena, err);

        if (!rest)
            return -1;
        for (char *range; (range = strsep(&rest, ",")) && *range;) {
            unsigned long first = strtoul(range, &range, 10),
                          last = *range ? strtoul(range + 1, NULL, 10) : first;

            while (first <= MIN(last, MAX_CPUS - 1))
                *ARENA_PUSH(arena, cpus, count) = (uint32_t)first++;
        }
    }
    if (os_bind_thread(cpus, count))
        return unsupported(err, "numa_cpu_nodes has no CPU that the agent may use; name others");
    return 0;
}

static int set_memory_policy(const Iolab__MemoryPolicy *policy, struct arena *arena,
                             struct error *err)
{
    static const int modes[] = {[IOLAB__MEMORY_POLICY__MODE__DEFAULT] = MPOL_DEFAULT,
                                [IOLAB__MEMORY_POLICY__MODE__PREFER] = MPOL_PREFERRED,
                                [IOLAB__MEMORY_POLICY__MODE__BIND] = MPOL_BIND,
                                [IOLAB__MEMORY_POLICY__MODE__INTERLEAVE] = MPOL_INTERLEAVE,
                                [IOLAB__MEMORY_POLICY__MODE__LOCAL] = MPOL_PREFERRED};
    unsigned long mask[MAX_CPUS / WORD_BITS] = {0};

    /* The kernel drops nodes that it lacks without a word. */
    for (size_t i = 0; policy->nodes && i < policy->nodes->n_numbers; i++) {
        uint32_t node = policy->nodes->numbers[i];

        if (!cpus_of_node(node, arena, err))
            return -1;
        mask[node / WORD_BITS] |= 1UL << node % WORD_BITS;
    }
    if (syscall(SYS_set_mempolicy, modes[policy->mode], mask, (unsigned long)MAX_CPUS + 1))
        return unsupported(err, "the kernel refuses numa_mem_policy (%s); drop it",
                           strerror(errno));
    return 0;
}

static int set_priorities(const Iolab__Job *job, struct error *err)
{
    if (job->has_nice && setpriority(PRIO_PROCESS, (id_t)syscall(SYS_gettid), (int)job->nice - 20))
        return unsupported(err,
                           "the agent may not lower its nice value; run it as root, or raise nice");
    if ((job->prioclass || job->has_prio) &&
        syscall(SYS_ioprio_set, ONE_THREAD, 0,
                priority_of(job->prioclass ? job->prioclass : BEST_EFFORT, job->prio)))
        return unsupported(
            err, "the agent may not have that prioclass (%s); run it as root, or use 2 or 3",
            strerror(errno));
    return 0;
}

int os_place_thread(const Iolab__Job *job, struct error *err)
{
    struct arena arena = {0};
    int status = (job->numa_cpu_nodes && bind_to_nodes(job->numa_cpu_nodes, &arena, err)) ||
                 (job->numa_mem_policy && set_memory_policy(job->numa_mem_policy, &arena, err)) ||
                 set_priorities(job, err);

    arena_free(&arena);
    return status ? -1 : 0;
}
