#include "agent/os/kernel_log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

#include "common/text.h"

#define MOST_BYTES 16384 /* the first complaint is the cause, and the rest may be endless */
#define MOST_RECORDS 100000

int os_open_kernel_log(void)
{
    int fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

    if (fd >= 0 && lseek(fd, 0, SEEK_END) < 0) {
        close(fd);
        return -1;
    }
    return fd;
}

/* Each read gives one record, "PRIORITY,...;TEXT\n". EPIPE says that some were overwritten. */
char *os_take_kernel_log(int fd, struct arena *arena)
{
    struct text lines = {0};
    char record[8192], *text;

    for (int count = 0; fd >= 0 && count < MOST_RECORDS && lines.length < MOST_BYTES; count++) {
        ssize_t got = read(fd, record, sizeof record - 1);

        if (got <= 0 && (!got || errno != EPIPE))
            break;
        record[MAX(got, 0)] = '\0';
        record[strcspn(record, "\n")] = '\0';
        if ((text = strchr(record, ';')) && LOG_PRI(strtol(record, NULL, 10)) <= LOG_WARNING)
            text_join(&lines, "\n", text + 1);
    }
    if (fd >= 0)
        close(fd);
    return lines.length ? text_finish(&lines, arena) : NULL;
}
