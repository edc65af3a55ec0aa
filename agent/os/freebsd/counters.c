/* FreeBSD keeps no pressure or steal time, and a device's counters need libdevstat. */
#include "agent/os/os.h"

#include <sys/types.h>
#include <unistd.h>

#include <sys/resource.h>
#include <sys/sysctl.h>
#include <sys/time.h>

#include "agent/os/freebsd/sysctl.h"
#include "common/clock.h"

static const struct {
    enum counter counter;
    const char *sysctl;
    bool pages_to_bytes;
} rows[] = {
    {COUNTER_SYSTEM_FAULTS, "vm.stats.vm.v_vm_faults", false},
    {COUNTER_SYSTEM_MAJOR_FAULTS, "vm.stats.vm.v_io_faults", false},
    {COUNTER_SYSTEM_SWITCHES, "vm.stats.sys.v_swtch", false},
    {COUNTER_WRITEBACK_BYTES, "vfs.runningbufspace", false},
    {COUNTER_WRITTEN_BACK_BYTES, "vm.stats.vm.v_vnodepgsout", true},
    {COUNTER_BACKGROUND_RECLAIM_PAGES, "vm.stats.vm.v_pdpages", false},
    {COUNTER_THP_FAULTS, "vm.pmap.pde.promotions", false},
    {COUNTER_THP_FALLBACKS, "vm.pmap.pde.p_failures", false},
};

static uint64_t busy_time(void)
{
    long ticks[CPUSTATES];
    struct clockinfo rates;
    size_t ticks_size = sizeof ticks, rates_size = sizeof rates;
    uint64_t busy = 0;

    if (sysctlbyname("kern.cp_time", ticks, &ticks_size, NULL, 0) ||
        sysctlbyname("kern.clockrate", &rates, &rates_size, NULL, 0) || rates.stathz <= 0)
        return COUNTER_ABSENT;
    for (int state = 0; state < CPUSTATES; state++)
        busy += state == CP_IDLE ? 0 : (unsigned long)ticks[state];
    return busy * (SECOND / (uint64_t)rates.stathz);
}

void os_read_counters(const uint64_t *devices, size_t device_count, uint64_t values[COUNTERS])
{
    uint64_t value;

    (void)devices, (void)device_count;
    for (size_t i = 0; i < COUNTERS; i++)
        values[i] = COUNTER_ABSENT;
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (sysctl_number(rows[i].sysctl, &value))
            values[rows[i].counter] =
                value * (rows[i].pages_to_bytes ? (uint64_t)getpagesize() : 1);
    values[COUNTER_SYSTEM_CPU_NS] = busy_time();
}
