/*
 * iolab-init: a guest's first process. It loads modules, mounts the disk, brings up the network and
 * starts the agent. The guest ends when the agent does; or, if it has a shell, when that does.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <net/if.h>
#include <poll.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/klog.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "agent/os/settings.h"
#include "common/alloc.h"
#include "common/files.h"
#include "guest/layout.h"

#define TRIES 2000 /* for a device to appear, 5 ms apart */
#define SET_CONSOLE_LEVEL 8
#define WARNINGS_AND_WORSE 5

/* QEMU takes a reboot for the end. Unlike powering off, that needs no driver. */
static _Noreturn void halt(void)
{
    tcdrain(STDERR_FILENO);
    reboot(RB_AUTOBOOT);
    _exit(1);
}

static _Noreturn PRINTF(1) void give_up(const char *format, ...)
{
    va_list arguments;

    fputs(GUEST_COMPLAINT, stderr);
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputs("\n", stderr);
    halt();
}

/* NULL if there is no such file. */
static char *contents_of(const char *path, struct arena *arena)
{
    struct text text = {0};

    return file_read(path, 65536, &text) ? NULL : text_finish(&text, arena);
}

static char *instruction(const char *path, struct arena *arena)
{
    char *line = contents_of(path, arena);

    if (!line)
        give_up("%s is missing; build iolab and its static agents from the same source", path);
    return line;
}

static void mount_kernel_filesystems(void)
{
    static const struct {
        const char *type, *point, *needs;
    } all[] = {
        {"proc", "/proc", "CONFIG_PROC_FS"},     {"sysfs", "/sys", "CONFIG_SYSFS"},
        {"devtmpfs", "/dev", "CONFIG_DEVTMPFS"}, {"tmpfs", "/dev/shm", NULL},
        {"cgroup2", "/sys/fs/cgroup", NULL},     {"debugfs", "/sys/kernel/debug", NULL},
    };

    for (size_t i = 0; i < COUNT_OF(all); i++) {
        (void)mkdir(all[i].point, 0755);
        if (mount(all[i].type, all[i].point, all[i].type, 0, NULL) && all[i].needs)
            give_up("cannot mount %s; build the kernel with %s", all[i].point, all[i].needs);
    }
}

static void load_modules(void)
{
    glob_t modules = {0};

    (void)glob(GUEST_MODULES "/*", 0, NULL, &modules);
    for (size_t i = 0; i < modules.gl_pathc; i++) {
        const char *path = modules.gl_pathv[i];
        int fd = open(path, O_RDONLY);

        if (syscall(SYS_finit_module, fd, "", 0) && errno != EEXIST)
            give_up("cannot load the module %s: %s; build it along with the kernel",
                    strchr(path, '-') + 1, strerror(errno));
        close(fd);
        unlink(path);
    }
    globfree(&modules);
}

/* The first path that fits the pattern and, unless that is NULL, has those contents. */
static char *await_path(const char *pattern, const char *contents, struct arena *arena)
{
    char *found = NULL;

    for (int tries = 0; !found && tries < TRIES; tries++) {
        glob_t paths = {0};

        usleep(tries ? 5000 : 0);
        (void)glob(pattern, 0, NULL, &paths);
        for (size_t i = 0; !found && i < paths.gl_pathc; i++)
            if (!contents || text_equal(contents_of(paths.gl_pathv[i], arena), contents))
                found = arena_strdup(arena, paths.gl_pathv[i]);
        globfree(&paths);
    }
    return found;
}

/* Each bus numbers disks in an order of its own. Returns the link. */
static char *link_disk(const char *serial, struct arena *arena)
{
    char *link = arena_printf(arena, GUEST_DISK_LINKS "/%s", serial);
    char *path = await_path("/sys/block/vd*/serial", serial, arena);

    if (!path)
        give_up("no disk has appeared; build the kernel with CONFIG_VIRTIO_BLK, and with "
                "CONFIG_VIRTIO_PCI on amd64 or CONFIG_VIRTIO_MMIO on ARM");
    *strrchr(path, '/') = '\0';
    (void)mkdir(GUEST_DISK_LINKS, 0755);
    if (symlink(arena_printf(arena, "/dev%s", strrchr(path, '/')), link))
        give_up("cannot make %s: %s", link, strerror(errno));
    return link;
}

static void mount_disk(struct arena *arena)
{
    char *serials = instruction(GUEST_DISKS, arena), *type = instruction(GUEST_FILESYSTEM, arena);
    const char *first = link_disk(strsep(&serials, " "), arena);
    const char *options = instruction(GUEST_MOUNT_OPTIONS, arena);
    struct error err;

    while (serials)
        link_disk(strsep(&serials, " "), arena);
    (void)mkdir(GUEST_MOUNT_POINT, 0755);
    if (os_mount(realpath(first, NULL), GUEST_MOUNT_POINT, type, options, &err))
        give_up("%s", err.text);
}

static void bring_up(const char *interface, const char *address)
{
    struct sockaddr_in own = {.sin_family = AF_INET, .sin_addr = {inet_addr(address)}};
    struct ifreq naming = {0}, raising = {.ifr_flags = IFF_UP};
    int fd = socket(AF_INET, SOCK_DGRAM, 0);

    snprintf(naming.ifr_name, IFNAMSIZ, "%s", interface);
    snprintf(raising.ifr_name, IFNAMSIZ, "%s", interface);
    memcpy(&naming.ifr_addr, &own, sizeof own);
    if (fd < 0 || ioctl(fd, SIOCSIFADDR, &naming) || ioctl(fd, SIOCSIFFLAGS, &raising))
        give_up("cannot bring up %s: %s; build the kernel with CONFIG_INET and CONFIG_VIRTIO_NET",
                interface, strerror(errno));
    close(fd);
}

/* The arguments may be NULL, from the last. With a `stream`, that is its input and its output. */
static pid_t start(const char *program, const char *first, const char *second, int stream)
{
    pid_t pid = fork();

    if (pid < 0)
        give_up("cannot start %s: %s", program, strerror(errno));
    if (pid)
        return pid;
    for (int fd = 0; stream >= 0 && fd <= STDERR_FILENO; fd++)
        dup2(stream, fd);
    setsid();
    execl(program, program, first, second, (char *)NULL);
    give_up("cannot run %s: %s", program, strerror(errno));
}

/* Until the host has opened its end, a read would seem to be the end of the input. */
static pid_t start_shell(const char *flag, struct arena *arena)
{
    const char *path = await_path("/dev/vport*", NULL, arena);
    struct pollfd port = {path ? open(path, O_RDWR | O_CLOEXEC) : -1, POLLOUT, 0};

    if (port.fd < 0)
        give_up("there is no port for the shell; build the kernel with CONFIG_VIRTIO_CONSOLE");
    while (poll(&port, 1, -1) < 0 || !(port.revents & POLLOUT))
        usleep(5000);
    return start("/bin/sh", *flag ? flag : NULL, NULL, port.fd);
}

static void install_busybox(void)
{
    if (!access(GUEST_BUSYBOX, X_OK))
        waitpid(start(GUEST_BUSYBOX, "--install", "/bin", -1), NULL, 0);
}

int main(void)
{
    struct arena arena = {0};
    const char *name, *shell;
    pid_t last;

    if (getpid() != 1) {
        fputs("iolab-init is the first process of a guest; see `iolab guest --help`.\n", stderr);
        return 2;
    }
    name = instruction(GUEST_NAME, &arena);
    shell = contents_of(GUEST_WANTS_SHELL, &arena);
    (void)!sethostname(name, strlen(name));
    setenv("PATH", "/bin", 1);
    mount_kernel_filesystems();
    load_modules();
    mount_disk(&arena);
    (void)await_path("/sys/class/net/eth0", NULL, &arena);
    bring_up("lo", "127.0.0.1");
    bring_up("eth0", GUEST_ADDRESS);
    install_busybox();
    klogctl(SET_CONSOLE_LEVEL, NULL, WARNINGS_AND_WORSE); /* the console is slow */
    last = start(GUEST_AGENT, "--config", GUEST_AGENT_CONFIG, -1);
    last = shell ? start_shell(shell, &arena) : last;
    while (wait(NULL) != last)
        continue;
    if (!shell)
        give_up("the agent has ended");
    fputs(GUEST_FAREWELL "\n", stderr);
    halt();
}
