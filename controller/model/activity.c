#include "controller/model/activity.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "common/alloc.h"

/* Names are those of Linux from 4.19 on. Leading underscores are left out. */
const struct activity activities[] = {
    {"waiting for a frozen filesystem", "percpu_rwsem_wait sb_start_write", .topic = TOPIC_NONE},
    {"stopped by a signal", "do_signal_stop ptrace_stop", .topic = TOPIC_NONE},
    {"throttled for having too much dirty memory", "balance_dirty_pages", .topic = TOPIC_WRITES},
    {"reclaiming memory",
     "try_to_free_pages try_to_free_mem_cgroup_pages mem_cgroup_handle_over_high node_reclaim",
     .topic = TOPIC_RECLAIM},
    {"compacting memory", "try_to_compact_pages", .topic = TOPIC_RECLAIM},
    {"swapping memory in", "do_swap_page shmem_swapin*", .topic = TOPIC_RECLAIM},
    {"syncing to the device",
     "vfs_fsync* do_fsync *_sync_file *_file_fsync blkdev_fsync sync_filesystem ksys_sync "
     "*sys_msync *sync_file_range",
     .topic = TOPIC_SYNCS},
    {"contending for a lock",
     "rwsem_down_*_slowpath rwsem_down_*_failed* rwsem_optimistic_spin mutex_lock_slowpath "
     "mutex_spin_on_owner osq_lock *queued_spin_lock_slowpath queued_*_lock_slowpath "
     "rt_mutex_slowlock* down_common",
     .topic = TOPIC_NONE},
    {"held back by the block layer's throttling", "rq_qos_wait wbt_wait blkcg_maybe_throttle*",
     .topic = TOPIC_DEVICE},
    {"waiting for room in the device's queue", "blk_mq_get_tag", .topic = TOPIC_DEVICE},
    {"reading what neither the page cache nor readahead had",
     "page_cache_sync_r* page_cache_async_r* page_cache_ra_* force_page_cache_r* "
     "ondemand_readahead filemap_update_page filemap_read_folio do_sync_mmap_readahead "
     "folio_lock_killable lock_page_killable",
     .topic = TOPIC_READS, .waiters = "filemap_get_pages generic_file_buffered_read filemap_fault"},
    {"pinning the buffers' pages", "*get_user_pages* pin_user_pages* gup_fast*",
     .topic = TOPIC_BUFFERS},
    {"taking write faults on clean pages", "do_wp_page", .topic = TOPIC_FAULTS},
    {"taking page faults",
     "handle_mm_fault do_user_addr_fault *_page_fault do_mem_abort do_DataAbort do_exception",
     .topic = TOPIC_FAULTS},
    {"waiting for the journal",
     "jbd2_log_wait_commit wait_transaction_locked jbd2_log_wait_for_space xlog_grant_head_wait",
     .topic = TOPIC_WRITES},
    {"doing direct I/O to the device",
     "iomap_dio_* submit_dio_bio* blkdev_direct_IO* blkdev_direct_write *blockdev_direct_IO "
     "*_direct_write *_direct_read",
     .topic = TOPIC_DEVICE},
    {"waiting for queued I/O to complete", "read_events io_cqring_wait", TOPIC_DEVICE,
     .is_idle = true},
    {"writing into the page cache",
     "generic_perform_write iomap_file_buffered_write *_buffered_write*", .topic = TOPIC_WRITES},
    {"reading from the page cache", "filemap_read generic_file_buffered_read shmem_file_read_iter",
     .topic = TOPIC_READS},
    {"unmapping memory", "unmap_region unmap_vmas zap_page_range*", .topic = TOPIC_MAPPINGS},
    {"sleeping", "do_nanosleep", .topic = TOPIC_NONE},
    {"waiting for another thread", "futex_wait*", TOPIC_NONE, .is_idle = true},
};

const size_t activity_count = COUNT_OF(activities);

static const char mechanisms[] =
    "[[]* entry_* do_syscall* x64_sys_call syscall_* system_call do_pgm_check pgm_check_handler "
    "invoke_syscall el[01]* do_el0* ret_* asm_* *exit_to_user* irqentry_* *sysvec_* *irq_exit* "
    "common_interrupt *softirq* kthread schedule schedule_* io_schedule* blk_io_schedule "
    "preempt_schedule* cond_resched finish_task_switch context_switch switch_to perf_* raw_spin_* "
    "raw_*_unlock* *wait_for_completion* *wait_for_common* blk_wait_io *wait_on_bit* bit_wait* "
    "folio_wait_bit* wait_on_page_bit* *try_to_wake_up *wake_up* io_wq_worker io_wqe_worker "
    "io_sq_thread";

static bool matches(const char *patterns, const char *function)
{
    char pattern[64];

    function += strspn(function, "_");
    for (size_t length; (length = strcspn(patterns, " ")); patterns += strspn(patterns, " ")) {
        snprintf(pattern, sizeof pattern, "%.*s", (int)length, patterns);
        if (!fnmatch(pattern, function, 0))
            return true;
        patterns += length;
    }
    return false;
}

uint32_t activities_of(const char *function, bool while_blocked)
{
    uint32_t found = 0;

    _Static_assert(COUNT_OF(activities) <= 32, "each needs a bit");
    for (size_t i = 0; i < COUNT_OF(activities); i++)
        if (matches(activities[i].functions, function) ||
            (while_blocked && activities[i].waiters && matches(activities[i].waiters, function)))
            found |= UINT32_C(1) << i;
    return found;
}

bool function_is_mechanism(const char *function)
{
    return matches(mechanisms, function);
}
