#include "controller/fleet/tunnel.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/spawn.h"
#include "controller/fleet/ssh.h"

#define LONGEST_COMPLAINT 400

int tunnel_open(struct tunnel *tunnel, struct endpoint *endpoint, struct error *err)
{
    struct sockaddr_in place = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof place;

    *tunnel = (struct tunnel){true, socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
                              .complaints = memfd_create("ssh", MFD_CLOEXEC)};
    if (tunnel->entrance < 0 || tunnel->complaints < 0 ||
        bind(tunnel->entrance, (struct sockaddr *)&place, size) || listen(tunnel->entrance, 1) ||
        getsockname(tunnel->entrance, (struct sockaddr *)&place, &size))
        return fail_code(err, errno, "cannot open a tunnel");
    *endpoint = (struct endpoint){.ipv6 = false};
    snprintf(endpoint->text, sizeof endpoint->text, "tcp://127.0.0.1:%u", ntohs(place.sin_port));
    return 0;
}

/*
 * ssh has a process group of its own, so that it outlives a Ctrl-C and the agent can still be told
 * to stop. It cannot ask for a password from there.
 */
int tunnel_start(struct tunnel *tunnel, const struct machine *machine, struct error *err)
{
    int fd = accept4(tunnel->entrance, NULL, NULL, SOCK_CLOEXEC), code = errno;
    const char *flags[] = {"-oBatchMode=yes", "-W", machine->address};
    struct arena arena = {0};

    if (fd >= 0) {
        (void)setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        code = spawn_start(
            (struct spawn){
                "ssh", ssh_arguments(machine, (struct words){flags, COUNT_OF(flags)}, NULL, &arena),
                (int[]){fd, fd, tunnel->complaints}, 3, .own_group = true},
            &tunnel->ssh);
        close(fd);
    }
    arena_free(&arena);
    return code ? fail_code(err, code, "cannot run ssh") : 0;
}

char *tunnel_complaint(const struct tunnel *tunnel, struct arena *arena)
{
    char *said = arena_calloc(arena, 1, LONGEST_COMPLAINT + 1), *rest = said;
    off_t size = lseek(tunnel->complaints, 0, SEEK_END);
    struct text line = {0};

    (void)!pread(tunnel->complaints, said, LONGEST_COMPLAINT, MAX(size - LONGEST_COMPLAINT, 0));
    for (char *part; (part = strsep(&rest, "\r\n"));)
        if (*part)
            text_join(&line, " / ", part);
    text_scrub(said = text_finish(&line, arena));
    return said;
}

void tunnel_close(struct tunnel *tunnel)
{
    if (tunnel->ssh) {
        kill(-tunnel->ssh, SIGKILL);
        waitpid(tunnel->ssh, NULL, 0);
    }
    if (tunnel->is_open) {
        close(tunnel->entrance);
        close(tunnel->complaints);
    }
    *tunnel = (struct tunnel){0};
}
