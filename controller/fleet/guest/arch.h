/* The architectures that a guest can have, and how QEMU makes each. */
#pragma once

#include "common/alloc.h"

struct guest_arch {
    const char *name, *uname; /* Debian's name, and the kernel's */
    const char *qemu, *package;
    const char *board, *emulated_cpu;
    const char *bus;     /* ends the name of each virtio device */
    const char *console; /* the kernel parameters that choose it */
    const char *needs;   /* as kernel_require takes them */
    const char *image;   /* its place in a build tree */
    size_t magic_at;     /* and how it is known */
    const char *magic;
};

extern const struct guest_arch guest_arches[];
extern const size_t guest_arch_count;

/* By either name. */
const struct guest_arch *guest_arch_find(const char *name, struct error *err);

/* NULL if it is none of them. */
const struct guest_arch *guest_arch_of_host(void);
const struct guest_arch *guest_arch_of_image(const char *image, size_t size);
