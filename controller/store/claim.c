#include "controller/store/claim.h"

#include <errno.h>
#include <fcntl.h>

#include "controller/store/internal.h"

#define FIRST_BYTE ((off_t)1 << 48)

/* Opened once, and closed after SQLite's: closing any descriptor would drop SQLite's locks. */
static int descriptor(struct store *store)
{
    if (store->claim_fd < 0)
        store->claim_fd = open(store->path, O_RDWR | O_CLOEXEC);
    if (store->claim_fd < 0)
        store->claim_fd = open(store->path, O_RDONLY | O_CLOEXEC);
    return store->claim_fd;
}

enum byte {
    BYTE_CLAIM,
    BYTE_STOP,
    BYTES_A_RUN,
};

static struct flock byte_of(int64_t run_id, enum byte byte, short type)
{
    return (struct flock){
        .l_type = type, .l_start = FIRST_BYTE + BYTES_A_RUN * run_id + byte, .l_len = 1};
}

int claim_run(struct store *store, int64_t run_id, struct error *err)
{
    struct flock earlier = {.l_type = F_UNLCK}, wanted = byte_of(run_id, BYTE_CLAIM, F_WRLCK);
    int fd = descriptor(store);

    if (store_check_writable(store, err))
        return -1;
    if (!fcntl(fd, F_OFD_SETLK, &earlier) && !fcntl(fd, F_OFD_SETLK, &wanted))
        return 0;
    if (errno == EAGAIN || errno == EACCES)
        return refuse(err, "run %lld is still going; `iolab stop %lld` ends it", (long long)run_id,
                      (long long)run_id);
    return fail_code(err, errno, "cannot lock %s", store->path);
}

bool claim_is_held(struct store *store, int64_t run_id)
{
    struct flock probe = byte_of(run_id, BYTE_CLAIM, F_WRLCK);

    return fcntl(descriptor(store), F_OFD_GETLK, &probe) || probe.l_type != F_UNLCK;
}

int claim_ask_to_stop(struct store *store, int64_t run_id, struct error *err)
{
    struct flock wanted = byte_of(run_id, BYTE_STOP, F_RDLCK);

    if (store_check_writable(store, err))
        return fail(err, "%s is read-only; stop the run as the user who started it", store->path);
    if (fcntl(descriptor(store), F_OFD_SETLK, &wanted))
        return fail_code(err, errno, "cannot lock %s", store->path);
    return 0;
}

bool claim_is_asked_to_stop(struct store *store, int64_t run_id)
{
    struct flock probe = byte_of(run_id, BYTE_STOP, F_WRLCK);

    return !fcntl(descriptor(store), F_OFD_GETLK, &probe) && probe.l_type != F_UNLCK;
}

static int mark_the_dead(void *context, struct error *err)
{
    struct store *store = context;
    struct rows rows = store_select(store, "list_running", NO_ARGS, err);
    struct arena arena = {0};
    struct ids dead = {0};
    int status;

    while (rows_next(&rows))
        if (!claim_is_held(store, rows_integer(&rows, "id")))
            *ARENA_PUSH(&arena, dead.list, dead.count) = rows_integer(&rows, "id");
    status = rows_end(&rows) || (dead.count && store_execute(store, "mark_interrupted",
                                                             ARGS(encode_ids(dead, &arena)), err));
    arena_free(&arena);
    return status ? -1 : 0;
}

/* It is one transaction, so that a resume cannot come between the looking and the marking. */
void claim_notice_the_dead(struct store *store)
{
    struct error ignored;

    store_set_patience(store, 0);
    (void)store_snapshot(store, mark_the_dead, store, &ignored);
    store_set_patience(store, STORE_PATIENCE_MS);
}
