#include "agent/worker/files/targets.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>

#include "agent/os/os.h"
#include "common/files.h"

struct identity {
    char text[40];
};

/* Device numbers are reused, as soon as a disk or a filesystem in memory has gone. */
static struct identity identify(const Worker__Target *target)
{
    struct identity identity = {"missing"};
    struct statvfs filesystem = {0};
    struct stat about;

    if (!stat(target->path, &about) && (target->device || !statvfs(target->path, &filesystem)))
        snprintf(identity.text, sizeof identity.text, "%" PRIx64 " %" PRIx64,
                 (uint64_t)(target->device ? about.st_rdev : about.st_dev),
                 target->device ? os_disk_generation(about.st_rdev) : (uint64_t)filesystem.f_fsid);
    return identity;
}

bool target_is_unmounted(const Worker__Target *target)
{
    struct arena arena = {0};
    bool unmounted = !target->device &&
                     !file_beneath(target->mount_point, os_find_mount(target->path, &arena).point);

    arena_free(&arena);
    return unmounted;
}

void target_pin(Worker__Target *target, struct arena *arena)
{
    target->identity =
        target_is_unmounted(target) ? NULL : arena_strdup(arena, identify(target).text);
    if (target->identity && !target->device)
        target->mount_point = os_find_mount(target->path, arena).point;
}

int target_confirm(const Worker__Target *target, struct error *err)
{
    if (target->stuck_worker)
        return busy(err,
                    "an earlier worker, process %d, is stuck in the kernel on %s, which is "
                    "not used until it exits; see that machine's kernel log",
                    target->stuck_worker, target->path);
    if (!target->identity)
        return busy(err,
                    "%s is no longer mounted, so %s would be on the disk underneath; mount it "
                    "again, or restart the agent if that disk is meant",
                    target->mount_point, target->path);
    if (!strcmp(identify(target).text, target->identity))
        return 0;
    if (target->device)
        return busy(err, "%s is no longer the disk that the run began with; put that back",
                    target->path);
    return busy(err,
                "%s is no longer on the filesystem that the run began with; mount that at %s again",
                target->path, target->mount_point);
}
