#include "agent/os/glimpse.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "agent/os/linux/functions.h"
#include "common/clock.h"

#define MOST_SEARCHED_FOR_HELPER 256 /* threads, since that search is made while a job is timed */

struct task {
    pid_t process, thread;
    char text[4096]; /* of the file that was read last */
};

static bool read_task(struct task *task, const char *file)
{
    char path[64];
    ssize_t length;
    int fd;

    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", (int)task->process, (int)task->thread, file);
    fd = open(path, O_RDONLY | O_CLOEXEC);
    length = fd < 0 ? 0 : read(fd, task->text, sizeof task->text - 1);
    task->text[MAX(length, 0)] = '\0';
    if (fd >= 0)
        close(fd);
    return length > 0;
}

static void parse_numbers(char *text, uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        numbers[i] = strtoull(text, &text, 10);
}

/* The letter of its state, which numbers follow; or NULL. */
static char *read_state(struct task *task)
{
    char *name_end = read_task(task, "stat") ? strrchr(task->text, ')') : NULL;

    return name_end && strlen(name_end) > 2 ? name_end + 2 : NULL;
}

/* Code that has no name is shown as its address, which is left out. */
static void add_frame(struct os_glimpse *glimpse, const char *symbol)
{
    size_t used = strlen(glimpse->stack), length = functions_name_length(symbol);

    if (length && !isdigit((unsigned char)*symbol) && used + length + 2 <= sizeof glimpse->stack)
        snprintf(glimpse->stack + used, length + 2, "%.*s;", (int)length, symbol);
}

/* Only root may read `stack`, whose lines are as "[<0>] vfs_write+0x2a/0x40", from the leaf. */
static void read_stack(struct task *task, struct os_glimpse *glimpse)
{
    read_task(task, "stack");
    for (char *line; (line = strrchr(task->text, '>')); *line = '\0')
        if (text_starts_with(line, ">] "))
            add_frame(glimpse, line + 3);
    if (!*glimpse->stack && read_task(task, "wchan"))
        add_frame(glimpse, task->text);
}

bool os_glimpse_thread(pid_t process, pid_t thread, struct os_glimpse *glimpse)
{
    enum {
        MINOR_FAULTS = 6,
        MAJOR_FAULTS = 8,
        USER_TICKS = 10,
        KERNEL_TICKS,
        FIELDS
    };
    struct task task = {.process = process, .thread = thread};
    char *state = read_state(&task);
    uint64_t stat[FIELDS], schedstat[3];

    if (!state || strchr("ZX", *state))
        return false;
    parse_numbers(state + 1, stat, FIELDS);
    *glimpse = (struct os_glimpse){
        .state = *state == 'R'          ? RUNNING
                 : strchr("Tt", *state) ? STOPPED
                                        : BLOCKED,
        .running =
            (stat[USER_TICKS] + stat[KERNEL_TICKS]) * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK)),
        .faults = stat[MINOR_FAULTS] + stat[MAJOR_FAULTS],
    };
    read_task(&task, "schedstat");
    parse_numbers(task.text, schedstat, COUNT_OF(schedstat));
    glimpse->running = schedstat[2] ? schedstat[0] : glimpse->running;
    glimpse->runnable = schedstat[1];
    glimpse->turns = schedstat[2];
    if (glimpse->state != RUNNING)
        read_stack(&task, glimpse);
    if (os_wait_of(glimpse->stack) == WAIT_FROZEN)
        glimpse->state = STOPPED;
    return true;
}

/* io_uring names each of its threads after the one that it serves. */
static pid_t find_helper(pid_t process, pid_t served, const char *kind, const char *states,
                         size_t most)
{
    struct task task = {.process = process};
    char path[32], name[32];
    pid_t found = 0;
    DIR *threads;

    snprintf(path, sizeof path, "/proc/%d/task", (int)process);
    snprintf(name, sizeof name, "(iou-%s-%d)", kind, (int)served);
    if (!(threads = opendir(path)))
        return 0;
    for (const struct dirent *one; !found && most && (one = readdir(threads)); most--) {
        const char *state;

        task.thread = (pid_t)strtol(one->d_name, NULL, 10);
        state = task.thread ? read_state(&task) : NULL;
        found = state && strchr(states, *state) && strstr(task.text, name) ? task.thread : 0;
    }
    closedir(threads);
    return found;
}

pid_t os_polling_thread(pid_t process, pid_t thread)
{
    return find_helper(process, thread, "sqp", "RSD", SIZE_MAX);
}

pid_t os_blocked_helper(pid_t process, pid_t thread)
{
    return find_helper(process, thread, "wrk", "D", MOST_SEARCHED_FOR_HELPER);
}
