/* /dev/klog has one reader, which is syslogd. */
#include "agent/os/kernel_log.h"

int os_open_kernel_log(void)
{
    return -1;
}

char *os_take_kernel_log(int fd, struct arena *arena)
{
    (void)fd, (void)arena;
    return NULL;
}
