/* Stacks from perf_event_open: a software clock for time on a CPU, and switches for the rest. */
#include "agent/os/sampler.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/os/linux/functions.h"
#include "agent/os/linux/procfs.h"
#include "common/clock.h"
#include "common/units.h"

#define LARGEST_BUFFER (512 * KIB) /* what anyone may lock for each CPU, beyond ulimit -l */
#define SMALLEST_BUFFER (32 * KIB)

/*
 * A buffer has an event for each pace, since a new period would not reach the threads that have
 * inherited one. That of SAMPLING_OFF is the switches'. The periods are primes, so that they keep
 * step with no job's rate.
 */
#define EVENTS 3
#define SWITCHES SAMPLING_OFF
static const uint64_t periods[EVENTS] = {
    [SWITCHES] = 1, [SAMPLING_STEADY] = 1999993, [SAMPLING_DENSE] = 199999};

/* The start of each record, as open_event asks for them. */
struct raw_record {
    struct perf_event_header header;
    union {
        struct {
            uint32_t process, thread;
            uint64_t time, period, depth; /* the last two, and the addresses, only of a sample */
        };
        struct {
            uint64_t id, count, task, time;
        } lost;
    };
    uint64_t addresses[MOST_FRAMES + 1];
};

struct buffer {
    int fds[EVENTS];
    struct perf_event_mmap_page *control;
    const char *data;
    uint64_t head, tail;
    bool was_full; /* the kernel tells of a loss only with the next record that it has room for */
};

struct os_sampler {
    struct buffer *list, **pending;
    size_t count, size;
    enum sampling pace;
    uint64_t clock_offset;
    struct os_sampler_setup setup;
    uint64_t failed_windows; /* each counts as a record lost */
    /* An event of the agent's own, so that the kernel is not patched as others come and go. */
    int anchor;
};

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static int open_event(pid_t thread, int cpu, int which)
{
    struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE,
        .size = PERF_ATTR_SIZE_VER3,
        .config = which == SWITCHES ? PERF_COUNT_SW_CONTEXT_SWITCHES : PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = periods[which],
        .sample_type =
            PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN,
        .disabled = true,
        .inherit = cpu >= 0,
        .exclude_callchain_user = true,
        .sample_id_all = true,
        .context_switch = which == SWITCHES,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };

    return (int)syscall(SYS_perf_event_open, &event, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static int explain_refusal(int code, struct error *err)
{
    struct arena arena = {0};
    const char *setting = procfs_read(&arena, "/proc/sys/kernel/perf_event_paranoid");
    long level = setting ? strtol(setting, NULL, 10) : 0;
    bool is_denied = code == EACCES || code == EPERM;

    arena_free(&arena);
    if (is_denied && level > 1 && geteuid())
        return unsupported(err,
                           "the agent may not sample kernel stacks; run it as root, or on its "
                           "machine `sysctl kernel.perf_event_paranoid=1 kernel.kptr_restrict=0`");
    if (is_denied)
        return unsupported(err, "the agent may not sample kernel stacks; give it CAP_PERFMON and "
                                "CAP_SYSLOG, and let perf_event_open through any seccomp filter");
    if (code == ENOSYS || code == EINVAL || code == ENOENT || code == E2BIG)
        return unsupported(err, "kernel stacks need Linux 4.3 or later, with CONFIG_PERF_EVENTS");
    return fail_code(err, code, "cannot sample kernel stacks");
}

int os_check_stacks(struct error *err)
{
    int fd = open_event(0, -1, SWITCHES);

    if (fd < 0)
        return explain_refusal(errno, err);
    close(fd);
    return functions_check(err);
}

/* The kernel maps the buffer of an inherited event only if that is for one CPU. */
size_t os_sampler_buffers(bool inherits)
{
    return inherits ? (size_t)sysconf(_SC_NPROCESSORS_CONF) : 1;
}

static size_t buffer_size(size_t buffers)
{
    size_t size = LARGEST_BUFFER, room = MAX(os_sampler_buffers(true), 4) * LARGEST_BUFFER;

    while (size > MAX(room / buffers, MAX(SMALLEST_BUFFER, page_size())))
        size /= 2;
    return size;
}

static int open_buffer(struct buffer *buffer, pid_t thread, int cpu, size_t size, struct error *err)
{
    void *memory;

    for (int i = 0; i < EVENTS; i++)
        buffer->fds[i] = -1;
    for (int i = 0; i < EVENTS; i++)
        if ((buffer->fds[i] = open_event(thread, cpu, i)) < 0)
            return explain_refusal(errno, err);
    memory = mmap(NULL, page_size() + size, PROT_READ | PROT_WRITE, MAP_SHARED,
                  buffer->fds[SWITCHES], 0);
    if (memory == MAP_FAILED)
        return unsupported(err, "no locked memory is left for samples of kernel stacks; raise the "
                                "agent's ulimit -l");
    buffer->control = memory;
    buffer->data = (char *)memory + page_size();
    for (int i = SAMPLING_STEADY; i < EVENTS; i++)
        if (ioctl(buffer->fds[i], PERF_EVENT_IOC_SET_OUTPUT, buffer->fds[SWITCHES]))
            return explain_refusal(errno, err);
    return 0;
}

static void close_buffer(struct buffer *buffer, size_t size)
{
    if (buffer->control)
        munmap(buffer->control, page_size() + size);
    for (int i = 0; i < EVENTS && buffer->fds[i] >= 0; i++)
        close(buffer->fds[i]);
    *buffer = (struct buffer){.fds = {-1}};
}

/* Records bear the machine's own time, and not that of a time namespace. */
static uint64_t read_clock_offset(void)
{
    struct arena arena = {0};
    const char *field = procfs_field(procfs_read(&arena, "/proc/self/timens_offsets"), "monotonic");
    char *rest;
    uint64_t offset = field ? (uint64_t)strtoll(field, &rest, 10) * SECOND : 0;

    offset += field ? strtoull(rest, NULL, 10) : 0;
    arena_free(&arena);
    return offset;
}

struct os_sampler *os_sampler_open(struct os_sampler_setup setup, struct error *err)
{
    struct os_sampler *sampler = xcalloc(1, sizeof *sampler);
    size_t count = os_sampler_buffers(setup.inherits);
    struct rlimit limit;

    if (!getrlimit(RLIMIT_NOFILE, &limit)) /* on many CPUs, the usual 1,024 are too few */
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    sampler->list = xcalloc(count, sizeof *sampler->list);
    sampler->pending = xcalloc(count, sizeof(struct buffer *));
    sampler->size = buffer_size(setup.buffers);
    sampler->clock_offset = read_clock_offset();
    sampler->setup = setup;
    sampler->anchor = open_event(0, -1, SWITCHES);
    for (size_t cpu = 0; cpu < count; cpu++) {
        if (open_buffer(&sampler->list[sampler->count++], setup.thread,
                        setup.inherits ? (int)cpu : -1, sampler->size, err)) {
            os_sampler_close(sampler);
            return NULL;
        }
    }
    return sampler;
}

uint64_t os_sampler_close(struct os_sampler *sampler)
{
    uint64_t lost = sampler->failed_windows;

    FOR_EACH (buffer, *sampler) {
        lost += buffer->was_full;
        close_buffer(buffer, sampler->size);
    }
    if (sampler->anchor >= 0)
        close(sampler->anchor);
    free(sampler->list);
    free(sampler->pending);
    free(sampler);
    return lost;
}

static void switch_events(struct os_sampler *sampler, enum sampling pace)
{
    for (enum sampling i = 0; i < EVENTS; i++) {
        bool was_on = i == SWITCHES ? sampler->pace != SAMPLING_OFF : sampler->pace == i;
        bool is_on = i == SWITCHES ? pace != SAMPLING_OFF : pace == i;

        for (size_t k = 0; k < sampler->count && is_on != was_on; k++)
            ioctl(sampler->list[k].fds[i], is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
                  0);
    }
    sampler->pace = pace;
}

/*
 * Even events that are off cost their thread half a microsecond at each switch, so they are closed.
 * Not so those that helpers have inherited, which could not be opened again; nor those of a full
 * buffer, which has yet to report its loss.
 */
void os_sampler_set(struct os_sampler *sampler, enum sampling pace)
{
    struct buffer *only = sampler->list;
    struct error unused;

    if (pace == SAMPLING_OFF && !sampler->setup.inherits && !only->was_full) {
        close_buffer(only, sampler->size);
        sampler->pace = pace;
    } else if (only->control ||
               !open_buffer(only, sampler->setup.thread, -1, sampler->size, &unused)) {
        switch_events(sampler, pace);
    } else {
        close_buffer(only, sampler->size);
        sampler->failed_windows += !kill(sampler->setup.thread, 0); /* unless it has gone */
    }
}

/* Copies the record at the tail, or as much of it as `most` allows. It may wrap round the end. */
static void peek(const struct os_sampler *sampler, const struct buffer *buffer,
                 struct raw_record *raw, size_t most)
{
    size_t at = (size_t)(buffer->tail & (sampler->size - 1)), size, first;

    memcpy(&raw->header, buffer->data + at, sizeof raw->header);
    size = MIN(raw->header.size, most);
    first = MIN(size, sampler->size - at);
    memcpy(raw, buffer->data + at, first);
    memcpy((char *)raw + first, buffer->data, size - first);
}

static uint64_t time_of(const struct raw_record *raw)
{
    if (raw->header.type == PERF_RECORD_LOST)
        return raw->lost.time;
    return raw->header.type == PERF_RECORD_SAMPLE || raw->header.type == PERF_RECORD_SWITCH
               ? raw->time
               : 0;
}

/* Of the first `count` that are pending, the place of the one whose next record is the earliest. */
static size_t earliest(const struct os_sampler *sampler, size_t count)
{
    uint64_t least = UINT64_MAX;
    size_t place = 0;

    for (size_t i = 0; count > 1 && i < count; i++) {
        struct raw_record raw;

        peek(sampler, sampler->pending[i], &raw, offsetof(struct raw_record, addresses));
        if (time_of(&raw) < least) {
            least = time_of(&raw);
            place = i;
        }
    }
    return place;
}

/* The record that follows a switch's sample says whether the thread could have run on. */
static bool was_preempted(const struct os_sampler *sampler, const struct buffer *buffer)
{
    struct raw_record raw;

    if (buffer->tail == buffer->head)
        return false;
    peek(sampler, buffer, &raw, sizeof raw.header);
    return raw.header.type == PERF_RECORD_SWITCH &&
           raw.header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
}

static void take_frames(const struct raw_record *raw, struct os_record *record)
{
    record->depth = 0;
    for (size_t i = 0; i < MIN(raw->depth, COUNT_OF(raw->addresses)); i++) {
        /* A caller's address is that of what follows its call, which may be another function. */
        uint64_t address = raw->addresses[i] - (record->depth > 0);

        if (raw->addresses[i] < (uint64_t)PERF_CONTEXT_MAX && record->depth < MOST_FRAMES)
            record->frames[record->depth++] = functions_find(address);
    }
    /* A kernel that cannot unwind itself must not pass for user code. */
    if (!record->depth &&
        (raw->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER)
        record->frames[record->depth++] = functions_find(0);
}

/* Returns false for a record of no interest. */
static bool take(const struct os_sampler *sampler, struct buffer *buffer, struct os_record *record)
{
    struct raw_record raw;

    peek(sampler, buffer, &raw, sizeof raw);
    buffer->tail += raw.header.size;
    record->time = time_of(&raw) + sampler->clock_offset;
    record->thread = (pid_t)raw.thread;
    switch (raw.header.type) {
    case PERF_RECORD_SAMPLE:
        record->kind = RECORD_STACK;
        record->amount = raw.period;
        record->state = raw.period != periods[SWITCHES]  ? RUNNING
                        : was_preempted(sampler, buffer) ? RUNNABLE
                                                         : BLOCKED;
        take_frames(&raw, record);
        return true;
    case PERF_RECORD_SWITCH:
        record->kind = RECORD_RESUMED;
        return !(raw.header.misc & PERF_RECORD_MISC_SWITCH_OUT);
    case PERF_RECORD_LOST:
        record->kind = RECORD_LOST;
        record->amount = raw.lost.count;
        buffer->was_full = false;
        return true;
    default:
        return false;
    }
}

/* Not with 64-bit atomics, which on ARMv5 take a lock. A buffer is far smaller than 4 GiB. */
static uint64_t read_head(const struct buffer *buffer)
{
    uint32_t head = (uint32_t) * (const volatile __u64 *)&buffer->control->data_head;

    __sync_synchronize();
    return buffer->tail + (uint32_t)(head - (uint32_t)buffer->tail);
}

void os_sampler_read(struct os_sampler *sampler,
                     void (*visit)(void *context, const struct os_record *record), void *context)
{
    size_t pending = 0;

    FOR_EACH (buffer, *sampler) {
        buffer->head = buffer->control ? read_head(buffer) : buffer->tail;
        if (buffer->head != buffer->tail)
            sampler->pending[pending++] = buffer;
    }
    while (pending) {
        size_t place = earliest(sampler, pending);
        struct buffer *buffer = sampler->pending[place];
        struct os_record record;

        if (take(sampler, buffer, &record))
            visit(context, &record);
        if (buffer->tail < buffer->head)
            continue;
        buffer->was_full |= buffer->head - buffer->control->data_tail + 256 > sampler->size;
        __sync_synchronize();
        *(volatile __u64 *)&buffer->control->data_tail = buffer->tail;
        sampler->pending[place] = sampler->pending[--pending];
    }
}
