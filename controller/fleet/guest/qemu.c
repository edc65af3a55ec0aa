/* QEMU's command line. Each file is a descriptor that it inherits, and then is the last to hold. */
#include "controller/fleet/guest/internal.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/units.h"
#include "controller/fleet/guest/unnamed.h"
#include "guest/layout.h"
#include "proto/bounds.h"

static void add_flag(struct command_line *command, const char *flag, const char *value)
{
    command_add(command, "%s", flag);
    command_add(command, "%s", value);
}

/* An emulated clock counts instructions, so a busy host does not change what a guest measures. */
static void add_machine(struct command_line *command, const struct guest *guest)
{
    command_add(command, "%s", guest->qemu);
    command_add_words(command, "-nodefaults -no-user-config -no-reboot -display none");
    command_add_words(command, "-chardev stdio,id=console,signal=off -serial chardev:console");
    command_add_words(command, guest->is_emulated ? "-accel tcg -icount shift=0" : "-accel kvm");
    add_flag(command, "-machine", guest->arch->board);
    add_flag(command, "-cpu", guest->is_emulated ? guest->arch->emulated_cpu : "host");
    add_flag(command, "-m", decimal((int64_t)(guest->setup->memory / MIB)).text);
    add_flag(command, "-smp", decimal((int64_t)guest->setup->cpus).text);
    command_add(command, "-device");
    command_add(command, "virtio-rng-%s", guest->arch->bus);
}

static void add_network(struct command_line *command, const struct guest *guest)
{
    command_add(command, "-netdev");
    command_add(command, "user,id=net,restrict=on,ipv6=off,hostfwd=tcp:127.0.0.1:%u-%s:%d",
                guest->port, GUEST_ADDRESS, DEFAULT_PORT);
    command_add(command, "-device");
    command_add(command, "virtio-net-%s,netdev=net%s", guest->arch->bus,
                strcmp(guest->arch->bus, "pci") ? "" : ",romfile=");
}

/* A panic reboots at once, and QEMU takes a reboot for the end. */
static int add_kernel(struct command_line *command, struct guest_launch *launch, struct error *err)
{
    const char *arguments = launch->level.arguments;
    int fd = unnamed_in_memory(launch->kernel->image.data, launch->kernel->image.length, err);

    if (fd < 0)
        return -1;
    add_flag(command, "-kernel", command_pass(command, fd));
    if ((fd = guest_write_root(launch, err)) < 0)
        return -1;
    add_flag(command, "-initrd", command_pass(command, fd));
    command_add(command, "-append");
    command_add(command, "%s panic=-1 cryptomgr.notests%s%s", launch->guest->arch->console,
                arguments ? " " : "", arguments ? arguments : "");
    return 0;
}

/* With KVM, I/O reaches the host's device. Under emulation, that would only add noise. */
static int add_disk(struct command_line *command, struct guest_launch *launch, size_t index,
                    struct error *err)
{
    const struct guest_disk *disk = &launch->guest->setup->disks[index];
    int fd = guest_make_disk(launch, index, err);

    if (fd < 0)
        return -1;
    command_add(command, "-drive");
    command_add(command,
                "if=none,id=disk%zu,format=raw,file=%s,file.locking=off,cache=%s,"
                "throttling.bps-total=%" PRIu64 ",throttling.iops-total=%" PRIu64,
                index, command_pass(command, fd), launch->guest->is_emulated ? "unsafe" : "none",
                disk->rate, disk->iops);
    command_add(command, "-device");
    command_add(command, "virtio-blk-%s,drive=disk%zu,serial=%s", launch->guest->arch->bus, index,
                disk->name);
    return 0;
}

static int add_shell(struct command_line *command, struct guest *guest, struct error *err)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return fail_code(err, errno, "cannot make a socket for the shell");
    if (guest->shell >= 0)
        close(guest->shell);
    guest->shell = ends[0];
    command_pass(command, ends[1]);
    command_add(command, "-chardev");
    command_add(command, "socket,id=shell,fd=%d", ends[1]);
    command_add(command, "-device");
    command_add(command, "virtio-serial-%s,max_ports=2", guest->arch->bus);
    add_flag(command, "-device", "virtserialport,chardev=shell");
    return 0;
}

int guest_start_qemu(struct guest_launch *launch, struct process *qemu, struct error *err)
{
    struct command_line command = {.arena = &launch->arena};
    struct guest *guest = launch->guest;
    int status;

    add_machine(&command, guest);
    add_network(&command, guest);
    status = add_kernel(&command, launch, err);
    for (size_t i = 0; !status && i < guest->setup->disk_count; i++)
        status = add_disk(&command, launch, i, err);
    if (!status && guest->setup->shell)
        status = add_shell(&command, guest, err);
    if (!status)
        status = process_start(qemu, &command, err);
    FOR_EACH (fd, command.inherited)
        close(*fd);
    return status;
}
