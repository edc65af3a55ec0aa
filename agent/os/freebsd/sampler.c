/* FreeBSD samples stacks only through hwpmc and DTrace, which iolab does not use. */
#include "agent/os/sampler.h"

int os_check_stacks(struct error *err)
{
    return unsupported(err, "iolab has no kernel stacks on FreeBSD");
}

int os_load_functions(struct error *err)
{
    return os_check_stacks(err);
}

void os_forget_functions(void)
{
}

void os_name_stack(const uint32_t *frames, size_t depth, Iolab__ThreadState state, struct text *out)
{
    (void)frames, (void)depth, (void)state, (void)out;
}

size_t os_sampler_buffers(bool inherits)
{
    (void)inherits;
    return 1;
}

struct os_sampler *os_sampler_open(struct os_sampler_setup setup, struct error *err)
{
    (void)setup, (void)os_check_stacks(err);
    return NULL;
}

uint64_t os_sampler_close(struct os_sampler *sampler)
{
    (void)sampler;
    return 0;
}

void os_sampler_set(struct os_sampler *sampler, enum sampling pace)
{
    (void)sampler, (void)pace;
}

void os_sampler_read(struct os_sampler *sampler,
                     void (*visit)(void *context, const struct os_record *record), void *context)
{
    (void)sampler, (void)visit, (void)context;
}
