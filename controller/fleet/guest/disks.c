/* A guest's disks. They are made on the host, which has no mkfs for another architecture. */
#include "controller/fleet/guest/internal.h"

#include <unistd.h>

#include "controller/fleet/guest/unnamed.h"

/* ext4 would otherwise go on writing its tables in the background, during the trials. */
static const struct guest_filesystem filesystems[] = {
    {"ext4", "e2fsprogs", "-q -E lazy_itable_init=0,lazy_journal_init=0", "EXT4_FS:ext4"},
    {"xfs", "xfsprogs", "-q", "XFS_FS:xfs"},
    {"btrfs", "btrfs-progs", "-q", "BTRFS_FS:btrfs"},
};

int guest_choose_filesystem(struct guest_launch *launch, struct error *err)
{
    const char *name = launch->level.mkfs ? launch->level.mkfs : GUEST_USUAL_FILESYSTEM;

    for (size_t i = 0; i < COUNT_OF(filesystems); i++)
        if (text_equal(filesystems[i].name, name))
            launch->filesystem = &filesystems[i];
    if (!launch->filesystem)
        return fail(err, "mkfs=%s: choose ext4, xfs or btrfs", name);
    launch->mkfs = program_find(arena_printf(&launch->arena, "mkfs.%s", name),
                                launch->filesystem->package, &launch->arena, err);
    return launch->mkfs ? 0 : -1;
}

int guest_make_disk(struct guest_launch *launch, size_t index, struct error *err)
{
    const struct guest_setup *setup = launch->guest->setup;
    struct command_line command = {.arena = &launch->arena};
    int fd = unnamed_on_disk(setup->directory, setup->disks[index].size, err);
    struct process mkfs = {0};

    if (fd < 0 || index)
        return fd;
    command_add(&command, "%s", launch->mkfs);
    command_add_words(&command, launch->filesystem->flags);
    command_add(&command, "%s", command_pass(&command, fd));
    if (process_run(&mkfs, &command, err)) {
        close(fd);
        fd = fail(err, "%s; check --disk, and the free space in %s", err->text, setup->directory);
    }
    process_stop(&mkfs);
    return fd;
}
