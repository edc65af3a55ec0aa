/*
 * The floor: the least that a program can do to make a workload's calls, with no statistics.
 * Usage: floor libaio|io_uring|mmap|fill FILE SECONDS. Prints operations, seconds and CPU seconds.
 */
#include <err.h>
#include <fcntl.h>
#include <libaio.h>
#include <liburing.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define BLOCK 4096
#define DEPTH 32
#define FILL_BYTES ((size_t)1 << 20)

static _Alignas(BLOCK) char buffers[DEPTH][BLOCK];
static volatile sig_atomic_t time_is_up;
static double began, cpu_began;

static void on_alarm(int number)
{
    (void)number;
    time_is_up = 1;
}

static double seconds_on(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void begin(double seconds)
{
    struct itimerval timer = {.it_value = {(time_t)seconds, (long)(seconds * 1e6) % 1000000}};

    if (signal(SIGALRM, on_alarm) == SIG_ERR || setitimer(ITIMER_REAL, &timer, NULL))
        err(1, "cannot set a timer");
    began = seconds_on(CLOCK_MONOTONIC);
    cpu_began = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
}

/*
 * Each block once a pass, in a new order each pass, as fio and iolab do by default. Independent
 * draws would be other work: they find more of the file in the processor's caches.
 */
static size_t random_offset(size_t size)
{
    static size_t step, key;
    size_t mask = size / BLOCK - 1, block = step++ & mask;

    if (!block)
        key = key * 2654435761u + 40503;
    block = (block * 40503 + key) & mask;
    return ((block ^ block >> 6) * 2654435761u & mask) * BLOCK;
}

static uint64_t run_libaio(int fd, size_t size, double seconds)
{
    struct iocb blocks[DEPTH], *batch[DEPTH];
    struct io_event events[DEPTH];
    io_context_t context = 0;
    uint64_t ops = 0;
    int ready = DEPTH;

    if (io_setup(DEPTH, &context))
        errx(1, "io_setup failed");
    for (int i = 0; i < DEPTH; i++) {
        io_prep_pread(&blocks[i], fd, buffers[i], BLOCK, 0);
        events[i].obj = &blocks[i];
    }
    for (begin(seconds); !time_is_up; ops += (uint64_t)ready) {
        for (int i = 0; i < ready; i++) {
            batch[i] = events[i].obj;
            batch[i]->u.c.offset = (long long)random_offset(size);
        }
        if (io_submit(context, ready, batch) != ready)
            errx(1, "io_submit failed");
        ready = io_getevents(context, 1, DEPTH, events, NULL);
        if (ready < 0 && time_is_up)
            break;
        if (ready < 0 || events[0].res != BLOCK)
            errx(1, "a read failed");
    }
    return ops;
}

static uint64_t run_io_uring(int fd, size_t size, double seconds)
{
    struct io_uring_cqe *done[DEPTH];
    unsigned ready = DEPTH, next = 0;
    struct io_uring ring;
    uint64_t ops = 0;

    if (io_uring_queue_init(DEPTH, &ring, 0))
        errx(1, "io_uring_queue_init failed");
    for (begin(seconds); !time_is_up; ops += ready) {
        for (unsigned i = 0; i < ready; i++)
            io_uring_prep_read(io_uring_get_sqe(&ring), fd, buffers[next++ % DEPTH], BLOCK,
                               random_offset(size));
        io_uring_submit_and_wait(&ring, 1);
        ready = io_uring_peek_batch_cqe(&ring, done, DEPTH);
        if (ready && done[0]->res != BLOCK)
            errx(1, "a read failed");
        io_uring_cq_advance(&ring, ready);
    }
    return ops;
}

static uint64_t run_mapped(int fd, size_t size, double seconds, int fills)
{
    char *map = mmap(NULL, size, PROT_READ | (fills ? PROT_WRITE : 0), MAP_SHARED, fd, 0);
    /* Through pointers, so that the compiler neither inlines the calls nor drops them. */
    void *(*volatile copy)(void *, const void *, size_t) = memcpy;
    void *(*volatile fill)(void *, int, size_t) = memset;
    uint64_t ops = 0;

    if (map == MAP_FAILED)
        err(1, "mmap");
    begin(seconds);
    for (; fills && !time_is_up; ops++)
        fill(map + ops * FILL_BYTES % size, 0xa5, FILL_BYTES);
    for (; !time_is_up; ops++)
        copy(buffers[0], map + random_offset(size), BLOCK);
    return ops;
}

int main(int argc, char **argv)
{
    int queued = argc == 4 && (!strcmp(argv[1], "libaio") || !strcmp(argv[1], "io_uring")), fd;
    double seconds;
    uint64_t ops;
    size_t size;

    if (argc != 4)
        errx(2, "usage: floor libaio|io_uring|mmap|fill FILE SECONDS");
    fd = open(argv[2], O_RDWR | (queued ? O_DIRECT : 0));
    if (fd < 0)
        err(1, "%s", argv[2]);
    size = (size_t)lseek(fd, 0, SEEK_END);
    seconds = strtod(argv[3], NULL);
    if (size < FILL_BYTES || size & (size - 1))
        errx(1, "the size of %s is not a power of two, of 1 MiB or more", argv[2]);
    if (!queued)
        ops = run_mapped(fd, size, seconds, !strcmp(argv[1], "fill"));
    else
        ops = (strcmp(argv[1], "libaio") ? run_io_uring : run_libaio)(fd, size, seconds);
    printf("%llu %f %f\n", (unsigned long long)ops, seconds_on(CLOCK_MONOTONIC) - began,
           seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu_began);
    return 0;
}
