#include "common/wake.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

static struct wake interrupts;

int wake_open(struct wake *wake, struct error *err)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK))
        return fail_code(err, errno, "cannot make a pipe");
    *wake = (struct wake){ends[0], ends[1]};
    return 0;
}

void wake_close(struct wake *wake)
{
    close(wake->fd);
    close(wake->write_fd);
}

void wake_signal(const struct wake *wake)
{
    int saved = errno;

    if (write(wake->write_fd, "", 1) < 0) /* then it is full, and readable already */
        errno = saved;
}

unsigned wake_drain(const struct wake *wake)
{
    unsigned count = 0;
    char bytes[256];

    for (ssize_t got; (got = read(wake->fd, bytes, sizeof bytes)) > 0;)
        count += (unsigned)got;
    return count;
}

static void on_interrupt(int number)
{
    (void)number;
    wake_signal(&interrupts);
}

const struct wake *wake_on_interrupt(struct error *err)
{
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART}, hangup;

    if (wake_open(&interrupts, err))
        return NULL;
    /* nohup asks that SIGHUP stay ignored. */
    if (sigaction(SIGINT, &action, NULL) || sigaction(SIGTERM, &action, NULL) ||
        sigaction(SIGHUP, NULL, &hangup) ||
        (hangup.sa_handler != SIG_IGN && sigaction(SIGHUP, &action, NULL)) ||
        signal(SIGPIPE, SIG_IGN) == SIG_ERR) {
        error_set_code(err, errno, "cannot handle signals");
        return NULL;
    }
    return &interrupts;
}
