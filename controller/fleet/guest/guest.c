#include "controller/fleet/guest/internal.h"

#include <arpa/inet.h>
#include <errno.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

#include "guest/layout.h"

#define KVM "/dev/kvm"

/* What guest/init.c and the agent need of the kernel. */
#define NEEDS                                                                                \
    "BLK_DEV_INITRD BINFMT_ELF PRINTK TTY PROC_FS SYSFS DEVTMPFS FUTEX EPOLL EVENTFD SHMEM " \
    "FILE_LOCKING MEMFD_CREATE NET INET UNIX:unix BLOCK VIRTIO_BLK:virtio_blk "              \
    "VIRTIO_NET:virtio_net"

/*
 * Loaded first, if the kernel has them: filesystems ask for a checksum as they mount, and plans may
 * ask for a scheduler.
 */
#define HELPFUL_MODULES ":crc32c_generic :virtio_rng :bfq :kyber_iosched :mq_deadline"

/*
 * A socket that is bound, but does not listen, keeps the port from others between boots. QEMU can
 * bind it too, since both sockets allow that.
 */
static int hold_port(struct guest *guest, struct error *err)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = guest->port_holder = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) ||
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
        getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}))
        return fail_code(err, errno, "cannot find a port on 127.0.0.1 for the guest");
    guest->port = ntohs(address.sin_port);
    return 0;
}

struct guest *guest_open(const struct guest_setup *setup, struct machine *machine,
                         struct error *err)
{
    struct guest *guest = xcalloc(1, sizeof *guest);

    *guest = (struct guest){setup, .shell = -1};
    crypto_box_keypair(guest->keys.public_key.bytes, guest->keys.secret_key.bytes);
    if (hold_port(guest, err)) {
        guest_close(guest);
        return NULL;
    }
    *machine =
        (struct machine){setup->name, arena_printf(&guest->arena, "127.0.0.1:%u", guest->port),
                         guest->keys.public_key, .guest = guest};
    return guest;
}

void guest_close(struct guest *guest)
{
    if (!guest)
        return;
    for (size_t i = 0; i < guest->kernels.count; i++)
        kernel_free(guest->kernels.items[i]);
    for (size_t i = 0; i < guest->files.count; i++)
        text_free(&((struct guest_file *)guest->files.items[i])->contents);
    if (guest->port_holder >= 0)
        close(guest->port_holder);
    if (guest->shell >= 0)
        close(guest->shell);
    arena_free(&guest->arena);
    free(guest);
}

static int choose_accel(struct guest *guest, struct error *err)
{
    const char *asked = guest->setup->accel;
    bool is_native = guest->arch == guest_arch_of_host();

    guest->is_emulated = text_equal(asked, "tcg") || !is_native || access(KVM, R_OK | W_OK);
    if (!guest->is_emulated || !text_equal(asked, "kvm"))
        return 0;
    if (!is_native)
        return fail(err, "KVM cannot run %s on this machine; give --accel tcg", guest->arch->name);
    return fail(err, "cannot use " KVM ": %s; join its group, or give --accel tcg",
                strerror(errno));
}

/* The first kernel settles the architecture, and with it the programs. */
static int settle(struct guest *guest, const struct guest_arch *arch, struct error *err)
{
    const char *qemu = program_find(arch->qemu, arch->package, &guest->arena, err);

    guest->arch = arch;
    if (!qemu || choose_accel(guest, err) || guest_read_files(guest, err))
        return -1;
    guest->qemu = qemu;
    return 0;
}

static int find_kernel(struct guest_launch *launch, struct error *err)
{
    struct guest *guest = launch->guest;
    const char *path = launch->level.kernel;
    struct kernel fresh;

    if ((launch->kernel = map_find(&guest->kernels, TUPLE(path))))
        return 0;
    if (kernel_read(&fresh,
                    *path == '/'
                        ? path
                        : arena_printf(&launch->arena, "%s/%s", guest->setup->kernels, path),
                    guest->setup->directory, err)) {
        kernel_free(&fresh);
        return -1;
    }
    launch->kernel = MAP_ITEM(&guest->kernels, struct kernel, TUPLE(path), &guest->arena);
    *launch->kernel = fresh;
    return 0;
}

static int find_arch(struct guest_launch *launch, const struct guest_arch **arch, struct error *err)
{
    const struct guest_arch *own = launch->kernel->arch;

    if (!*arch && !own)
        return fail(err, "it is not a kernel image that iolab knows; if it is one, give --arch");
    *arch = *arch ? *arch : own;
    if (own && own != *arch)
        return fail(err, "it is for %s, and the guest is %s; a run has one architecture", own->name,
                    (*arch)->name);
    return 0;
}

static int gather_modules(struct guest_launch *launch, const char *needs, struct error *err)
{
    char *rest = arena_printf(&launch->arena, HELPFUL_MODULES " %s", needs);

    for (const char *need; (need = strsep(&rest, " "));)
        if (strchr(need, ':') && kernel_gather_module(launch->kernel, strchr(need, ':') + 1,
                                                      &launch->modules, &launch->arena, err))
            return -1;
    FOR_EACH (name, launch->guest->setup->modules) {
        if (!kernel_has_module(launch->kernel, *name))
            return fail(err, "it has no module %s; if that is built in, drop --module", *name);
        if (kernel_gather_module(launch->kernel, *name, &launch->modules, &launch->arena, err))
            return -1;
    }
    return 0;
}

static int prepare(struct guest_launch *launch, struct error *err)
{
    struct guest *guest = launch->guest;
    const struct guest_arch *arch = guest->arch;
    const char *needs;

    if (!launch->level.kernel)
        return fail(err, "a guest needs a kernel; give --boot with an image, a build tree or a "
                         "Debian package");
    if ((!arch && guest->setup->arch && !(arch = guest_arch_find(guest->setup->arch, err))) ||
        guest_choose_filesystem(launch, err))
        return -1;
    if (find_kernel(launch, err) || find_arch(launch, &arch, err))
        return fail_at(err, "boot=%s", launch->level.kernel);
    needs =
        arena_printf(&launch->arena, "%s " NEEDS " %s%s", arch->needs, launch->filesystem->needs,
                     guest->setup->shell ? " VIRTIO_CONSOLE:virtio_console" : "");
    if (kernel_require(launch->kernel, needs, err) || gather_modules(launch, needs, err))
        return fail_at(err, "boot=%s", launch->level.kernel);
    return guest->qemu ? 0 : settle(guest, arch, err);
}

int guest_check(struct guest *guest, struct boot_level level, struct error *err)
{
    struct guest_launch launch = {guest, .level = level};
    int status = prepare(&launch, err);

    arena_free(&launch.arena);
    return status;
}

int guest_boot(struct guest *guest, struct boot_level level, struct process *qemu,
               struct error *err)
{
    struct guest_launch launch = {guest, .level = level};
    int status = prepare(&launch, err) || guest_start_qemu(&launch, qemu, err);

    arena_free(&launch.arena);
    return status ? -1 : 0;
}

int guest_save_kernel(const char *path, struct words modules, const char *directory,
                      struct error *err)
{
    struct guest_setup setup = {.modules = modules};
    struct kernel kernel;
    struct guest_launch launch = {&(struct guest){.setup = &setup}, .kernel = &kernel};
    int status =
        kernel_read(&kernel, path, directory, err) ||
        gather_modules(&launch,
                       arena_printf(&launch.arena, "%s " NEEDS " " GUEST_FILESYSTEM_MODULES,
                                    kernel.arch ? kernel.arch->needs : ""),
                       err) ||
        kernel_write(&kernel, &launch.modules, directory, err);

    kernel_free(&kernel);
    arena_free(&launch.arena);
    return status ? -1 : 0;
}

bool guest_has_announced_agent(const struct process *qemu)
{
    return strstr(text_string(&qemu->said), "iolab agents add ") != NULL;
}

bool guest_has_left_shell(const struct process *qemu)
{
    return strstr(text_string(&qemu->said), GUEST_FAREWELL) != NULL;
}

bool guest_is_emulated(const struct guest *guest)
{
    return guest->is_emulated;
}

const char *guest_arch_name(const struct guest *guest)
{
    return guest->arch->name;
}

int guest_shell(const struct guest *guest)
{
    return guest->shell;
}
