#include "controller/store/claim.h"

#include <errno.h>
#include <fcntl.h>

#include "controller/store/internal.h"

#define FIRST_BYTE ((off_t)1 << 48)

/* It is opened once, and closed after SQLite's: closing any descriptor would drop SQLite's locks.
 */
static int descriptor(struct store *store)
{
    if (store->claim_fd < 0)
        store->claim_fd = open(store->path, O_RDWR | O_CLOEXEC);
    if (store->claim_fd < 0)
        store->claim_fd = open(store->path, O_RDONLY | O_CLOEXEC);
    return store->claim_fd;
}

static struct flock byte_of(int64_t run_id, short type)
{
    return (struct flock){.l_type = type, .l_start = FIRST_BYTE + 2 * run_id, .l_len = 1};
}

int claim_run(struct store *store, int64_t run_id, struct error *err)
{
    struct flock earlier = {.l_type = F_UNLCK}, wanted = byte_of(run_id, F_WRLCK);
    int fd = descriptor(store);

    if (!fcntl(fd, F_OFD_SETLK, &earlier) && !fcntl(fd, F_OFD_SETLK, &wanted))
        return 0;
    if (errno == EAGAIN || errno == EACCES)
        return refuse(err, "run %lld is still going; `iolab stop %lld` ends it", (long long)run_id,
                      (long long)run_id);
    return fail_code(err, errno, "cannot lock %s", store->path);
}

bool claim_is_held(struct store *store, int64_t run_id)
{
    struct flock probe = byte_of(run_id, F_WRLCK);

    return fcntl(descriptor(store), F_OFD_GETLK, &probe) || probe.l_type != F_UNLCK;
}
