#include "agent/os/glimpse.h"

#include <string.h>

#include "common/text.h"

/* Parts of a stack. The first that it holds decides. */
static const struct {
    const char *frames;
    enum wait wait;
} waits[] = {
    {"do_freezer_trap;", WAIT_FROZEN},
    {"refrigerator;", WAIT_FROZEN},
    {"nanosleep", WAIT_TIMER},
    {"futex", WAIT_THREAD},
    {"do_wait;", WAIT_THREAD}, /* for a child */
    {"io_wq_worker;schedule_timeout;", WAIT_THREAD},
    {"rwsem", WAIT_LOCK}, /* also that of a frozen filesystem */
    {"mutex_lock", WAIT_LOCK},
    {"sb_start_write;", WAIT_LOCK},
    {"balance_dirty_pages;", WAIT_WRITEBACK},
    {"folio_wait_writeback;", WAIT_WRITEBACK},
    {"wait_on_page_writeback;", WAIT_WRITEBACK},
};

enum wait os_wait_of(const char *stack)
{
    if (text_ends_with(stack, "io_wq_worker;") || text_ends_with(stack, "io_sq_thread;"))
        return WAIT_THREAD;
    for (size_t i = 0; i < COUNT_OF(waits); i++)
        if (strstr(stack, waits[i].frames))
            return waits[i].wait;
    return WAIT_OTHER;
}
