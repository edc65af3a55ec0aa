/*
 * Preloaded into iolab, or fio, so that a test decides what happens when. preload.py is its other
 * half. Both parts are for jobs of one thread.
 *
 * IOLAB_TEST_HOLD names a directory. Trials number themselves from 1 as they complete their first
 * measured operation. While the file N.hold has a count of operations that trial N has reached, its
 * thread waits, at its next reading of the system's clock, and N.held says so.
 *
 * IOLAB_TEST_DISK names a file that has a number of nanoseconds. Requests made through libaio then
 * complete one at a time, and each moves the process's monotonic clock on by that much.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libaio.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "agent/worker/board.h"
#include "agent/worker/channel.h"
#include "common/clock.h"

#define NEVER UINT64_MAX

static const char *hold_directory;
static const struct board *board;
static unsigned trial;
static uint64_t hold_at = 1;

static uint64_t request_time, time_added;

static uint64_t number_in(const char *path, uint64_t otherwise)
{
    FILE *file = path ? fopen(path, "re") : NULL;
    char line[32];
    uint64_t number;

    if (!file)
        return otherwise;
    number = fgets(line, sizeof line, file) ? strtoull(line, NULL, 10) : otherwise;
    fclose(file);
    return number;
}

__attribute__((constructor)) static void set_up(int argc, char **argv)
{
    struct stat about;

    request_time = number_in(getenv("IOLAB_TEST_DISK"), 0);
    hold_directory = getenv("IOLAB_TEST_HOLD");
    if (!hold_directory || argc != 2 || strcmp(argv[1], WORKER_FLAG) != 0 ||
        fstat(WORKER_BOARD_FD, &about) || (size_t)about.st_size < board_size(1))
        return;
    board = mmap(NULL, board_size(1), PROT_READ, MAP_SHARED, WORKER_BOARD_FD, 0);
    if (board == MAP_FAILED)
        abort();
}

static const char *trial_file(const char *suffix)
{
    static char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%u%s", hold_directory, trial, suffix);
    return path;
}

static void take_number(void)
{
    do
        trial++;
    while (mkdir(trial_file(""), 0700) && errno == EEXIST);
}

static void announce_hold(void)
{
    FILE *file = fopen(trial_file(".held"), "we");

    if (!file)
        abort();
    fprintf(file, "%" PRIu64 " %d\n", hold_at, (int)getpid());
    fclose(file);
}

static void wait_if_held(void)
{
    const struct cell *measured = board->gauges[0].measured;
    uint64_t ops = cell_read(&measured[DIR_READ]).first + cell_read(&measured[DIR_WRITE]).first;
    uint64_t announced = NEVER;

    if (ops < hold_at)
        return;
    if (!trial)
        take_number();
    while ((hold_at = number_in(trial_file(".hold"), NEVER)) <= ops) {
        if (announced != hold_at)
            announce_hold();
        announced = hold_at;
        usleep(5000);
    }
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */

int clock_gettime(clockid_t clock, struct timespec *now)
{
    uint64_t ns;

    if (board && gettid() != getpid())
        wait_if_held();
    if (syscall(SYS_clock_gettime, clock, now))
        return -1;
    if (clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW) {
        ns = (uint64_t)now->tv_sec * SECOND + (uint64_t)now->tv_nsec + time_added;
        *now = (struct timespec){(time_t)(ns / SECOND), (long)(ns % SECOND)};
    }
    return 0;
}

int io_getevents(io_context_t context, long least, long most, struct io_event *events,
                 struct timespec *timeout)
{
    long count = syscall(SYS_io_getevents, context, request_time && least ? 1 : least,
                         request_time && most ? 1 : most, events, timeout);

    if (count < 0)
        return -errno;
    time_added += (uint64_t)count * request_time;
    return (int)count;
}

/* A worker that cannot learn the kernel's clock source does not use the cycle counter. */
int open64(const char *path, int flags, ...)
{
    va_list arguments;
    mode_t mode = 0;

    va_start(arguments, flags);
    if (flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE)
        mode = va_arg(arguments, mode_t);
    va_end(arguments);
    if (request_time && strstr(path, "/current_clocksource"))
        path = "";
    return openat64(AT_FDCWD, path, flags, mode);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
