#include "controller/fleet/guest/arch.h"

#include <string.h>
#include <sys/utsname.h>

#include "common/text.h"

#define ARM_NEEDS "SERIAL_AMBA_PL011_CONSOLE VIRTIO_MMIO:virtio_mmio"

const struct guest_arch guest_arches[] = {
    {"amd64", "x86_64", "qemu-system-x86_64", "qemu-system-x86", "pc", "qemu64", "pci",
     "console=ttyS0 earlyprintk=serial", "64BIT PCI SERIAL_8250_CONSOLE VIRTIO_PCI:virtio_pci",
     "arch/x86/boot/bzImage", 0x202, "HdrS"},
    {"arm64", "aarch64", "qemu-system-aarch64", "qemu-system-arm", "virt", "cortex-a53", "device",
     "console=ttyAMA0 earlycon", ARM_NEEDS, "arch/arm64/boot/Image", 0x38, "ARM\x64"},
    {"armhf", "armv7l", "qemu-system-arm", "qemu-system-arm", "virt", "cortex-a15", "device",
     "console=ttyAMA0 earlycon", ARM_NEEDS " AEABI VFP", "arch/arm/boot/zImage", 0x24,
     "\x18\x28\x6f\x01"},
    {"s390x", "s390x", "qemu-system-s390x", "qemu-system-misc", "s390-ccw-virtio", "qemu", "ccw",
     "console=ttysclp0", "SCLP_VT220_CONSOLE S390_GUEST", "arch/s390/boot/bzImage", 0x10008,
     "S390EP"},
};

const size_t guest_arch_count = COUNT_OF(guest_arches);

const struct guest_arch *guest_arch_find(const char *name, struct error *err)
{
    for (const struct guest_arch *arch = guest_arches; arch < guest_arches + guest_arch_count;
         arch++)
        if (text_equal(name, arch->name) || text_equal(name, arch->uname))
            return arch;
    error_set(err, ERROR_FAILED, "--arch %s: choose amd64, arm64, armhf or s390x", name);
    return NULL;
}

const struct guest_arch *guest_arch_of_host(void)
{
    struct utsname system;

    return uname(&system) ? NULL : guest_arch_find(system.machine, &(struct error){0});
}

const struct guest_arch *guest_arch_of_image(const char *image, size_t size)
{
    for (const struct guest_arch *arch = guest_arches; arch < guest_arches + guest_arch_count;
         arch++)
        if (size >= arch->magic_at + strlen(arch->magic) &&
            !memcmp(image + arch->magic_at, arch->magic, strlen(arch->magic)))
            return arch;
    return NULL;
}
