/*
 * The floor: the least that a program can do to make a workload's calls, with no statistics.
 * Usage: floor LOOP read|write FILE SECONDS. Prints operations, seconds and CPU seconds.
 */
#include <err.h>
#include <fcntl.h>
#include <libaio.h>
#include <liburing.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "agent/worker/load/shuffle.h"

#define BLOCK 4096
#define DEPTH 32
#define FILL_BYTES ((size_t)1 << 20)

static _Alignas(BLOCK) char buffers[DEPTH][BLOCK];
static volatile sig_atomic_t time_is_up;
static double seconds, began, cpu_began;
static size_t size;
static bool writes;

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

static void begin(void)
{
    struct itimerval timer = {.it_value = {(time_t)seconds, (long)(seconds * 1e6) % 1000000}};

    if (signal(SIGALRM, on_alarm) == SIG_ERR || setitimer(ITIMER_REAL, &timer, NULL))
        err(1, "cannot set a timer");
    began = seconds_on(CLOCK_MONOTONIC);
    cpu_began = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
}

/*
 * iolab's own shuffle: each block once a pass, in a new order each pass. Independent draws would be
 * other work, since they find more of the file in the processor's caches.
 */
static inline size_t random_offset(void)
{
    static struct shuffle order;
    static uint64_t next, passes;

    if (next == order.count) {
        shuffle_init(&order, size / BLOCK, ++passes);
        next = 0;
    }
    return (size_t)shuffle_at(&order, next++) * BLOCK;
}

/* What an aio context points to. Completions that are already there need no system call. */
struct aio_ring {
    unsigned id, size;
    atomic_uint head, tail;
    unsigned magic, compatible_features, incompatible_features, header_length;
    struct io_event events[];
};

static int reap_aio(io_context_t context, struct io_event *events)
{
    struct aio_ring *ring = (struct aio_ring *)context;
    unsigned head = atomic_load_explicit(&ring->head, memory_order_relaxed);
    unsigned tail = atomic_load_explicit(&ring->tail, memory_order_acquire);
    int count = 0;

    if (head == tail)
        return io_getevents(context, 1, DEPTH, events, NULL);
    for (; head != tail; head = head + 1 < ring->size ? head + 1 : 0)
        events[count++] = ring->events[head];
    atomic_store_explicit(&ring->head, head, memory_order_release);
    return count;
}

static uint64_t run_libaio(int fd)
{
    struct iocb blocks[DEPTH], *batch[DEPTH];
    struct io_event events[DEPTH];
    io_context_t context = 0;
    uint64_t ops = 0;
    int ready = DEPTH;

    if (io_setup(DEPTH, &context))
        errx(1, "io_setup failed");
    for (int i = 0; i < DEPTH; i++) {
        (writes ? io_prep_pwrite : io_prep_pread)(&blocks[i], fd, buffers[i], BLOCK, 0);
        events[i].obj = &blocks[i];
    }
    for (begin(); !time_is_up; ops += (uint64_t)ready) {
        for (int i = 0; i < ready; i++) {
            batch[i] = events[i].obj;
            batch[i]->u.c.offset = (long long)random_offset();
        }
        if (io_submit(context, ready, batch) != ready)
            errx(1, "io_submit failed");
        ready = reap_aio(context, events);
        if (ready < 0 && time_is_up)
            break;
        if (ready < 0 || events[0].res != BLOCK)
            errx(1, "an operation failed");
    }
    return ops;
}

/* With its buffers and its file registered. */
static uint64_t run_ring(int fd, unsigned flags)
{
    struct io_uring_cqe *done[DEPTH];
    unsigned ready = DEPTH, next = 0;
    struct io_uring ring;
    uint64_t ops = 0;

    if (io_uring_queue_init(DEPTH, &ring, flags) || io_uring_register_files(&ring, &fd, 1) ||
        io_uring_register_buffers(&ring, &(struct iovec){buffers, sizeof buffers}, 1))
        errx(1, "cannot set up io_uring");
    for (begin(); !time_is_up; ops += ready) {
        for (unsigned i = 0; i < ready; i++) {
            struct io_uring_sqe *entry = io_uring_get_sqe(&ring);

            io_uring_prep_rw(writes ? IORING_OP_WRITE_FIXED : IORING_OP_READ_FIXED, entry, 0,
                             buffers[next++ % DEPTH], BLOCK, random_offset());
            entry->flags = IOSQE_FIXED_FILE;
        }
        io_uring_submit_and_wait(&ring, 1);
        ready = io_uring_peek_batch_cqe(&ring, done, DEPTH);
        if (ready && done[0]->res != BLOCK)
            errx(1, "an operation failed");
        io_uring_cq_advance(&ring, ready);
    }
    return ops;
}

static uint64_t run_io_uring(int fd)
{
    return run_ring(fd, 0);
}

static uint64_t run_deferred(int fd)
{
    return run_ring(fd, IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN);
}

static uint64_t run_psync(int fd)
{
    uint64_t ops = 0;

    for (begin(); !time_is_up; ops++) {
        off_t offset = (off_t)random_offset();

        if ((writes ? pwrite(fd, buffers[0], BLOCK, offset)
                    : pread(fd, buffers[0], BLOCK, offset)) != BLOCK)
            err(1, "an operation failed");
    }
    return ops;
}

/* iolab and fio give this advice too. It changes how many faults the first pass takes. */
static char *map_file(int fd, int advice)
{
    char *map = mmap(NULL, size, PROT_READ | (writes ? PROT_WRITE : 0), MAP_SHARED, fd, 0);

    if (map == MAP_FAILED || madvise(map, size, advice))
        err(1, "mmap");
    return map;
}

/* These two call through pointers, so that the compiler neither inlines the calls nor drops them.
 */
static uint64_t run_mmap(int fd)
{
    void *(*volatile copy)(void *, const void *, size_t) = memcpy;
    char *map = map_file(fd, MADV_RANDOM);
    uint64_t ops = 0;

    begin();
    for (; writes && !time_is_up; ops++)
        copy(map + random_offset(), buffers[0], BLOCK);
    for (; !time_is_up; ops++)
        copy(buffers[0], map + random_offset(), BLOCK);
    return ops;
}

static uint64_t run_fill(int fd)
{
    void *(*volatile fill)(void *, int, size_t) = memset;
    char *map = map_file(fd, MADV_SEQUENTIAL);
    uint64_t ops = 0;

    for (begin(); !time_is_up; ops++)
        fill(map + ops * FILL_BYTES % size, 0xa5, FILL_BYTES);
    return ops;
}

static const struct loop {
    const char *name;
    uint64_t (*run)(int fd);
    int flags;
} loops[] = {
    {"libaio", run_libaio, O_DIRECT},
    {"io_uring", run_io_uring, O_DIRECT},
    {"deferred", run_deferred, O_DIRECT},
    {"psync", run_psync, 0},
    {"mmap", run_mmap, 0},
    {"fill", run_fill, 0},
    {0},
};

int main(int argc, char **argv)
{
    const struct loop *loop = loops;
    uint64_t ops;
    int fd;

    while (argc == 5 && loop->name && strcmp(loop->name, argv[1]) != 0)
        loop++;
    if (argc != 5 || !loop->name)
        errx(2, "usage: floor libaio|io_uring|deferred|psync|mmap|fill read|write FILE SECONDS");
    writes = !strcmp(argv[2], "write");
    fd = open(argv[3], O_RDWR | loop->flags);
    if (fd < 0)
        err(1, "%s", argv[3]);
    size = (size_t)lseek(fd, 0, SEEK_END);
    seconds = strtod(argv[4], NULL);
    if (size < FILL_BYTES || size % FILL_BYTES)
        errx(1, "the size of %s is not a whole number of MiB", argv[3]);
    memset(buffers, 0xa5, sizeof buffers);
    ops = loop->run(fd);
    printf("%llu %f %f\n", (unsigned long long)ops, seconds_on(CLOCK_MONOTONIC) - began,
           seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu_began);
    return 0;
}
