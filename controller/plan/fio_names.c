#include "controller/plan/fio_names.h"

#include <string.h>
#include <strings.h>

#include "controller/plan/options.h"

static const char ignored_switches[] =
    "group_reporting new_group thread per_job_logs stats disk_util clat_percentiles "
    "lat_percentiles slat_percentiles block_error_percentiles gtod_reduce disable_lat disable_clat "
    "disable_slat disable_bw disable_bw_measurement log_max_value log_offset log_prio "
    "log_store_compressed log_unix_epoch log_alternate_epoch create_serialize unique_filename "
    "error_dump exitall_on_error verify_fatal verify_dump verify_state_save write_bw_log "
    "write_lat_log write_iops_log write_hist_log minimal append-terse bandwidth-log std_redirect "
    "threads softrandommap verifysort";

static const char ignored_values[] =
    "bwavgtime iopsavgtime log_entries log_avg_msec log_hist_msec log_hist_coarseness "
    "log_compression log_compression_cpus log_alternate_epoch_clock_id percentile_list "
    "significant_figures unified_rw_reporting unit_base clocksource gtod_cpu eta eta-newline "
    "eta-interval status-interval output output-format terse-version alloc-size max-jobs aux-path "
    "verify_async verify_async_cpus";

/* Refused, unless they have the value that asks for nothing. */
static const struct {
    const char *names, *harmless;
} refusable[] = {
    {"atomic bs_is_seq_rand file_append fill_device fill_fs pre_read serialize_overlap "
     "allow_mounted_write unlink_each_loop experimental_verify trim_percentage write_barrier "
     "thinktime_spin rate_ignore_thinktime lockmem uncached flow max_latency thp",
     "0"},
    {"lockfile zonemode write_hint", "none|0"},
    {"io_submit_mode", "inline"},
    {"rw_sequencer", "sequential"},
    {"exit_what", "group"},
    {"wait_for opendir iodepth_low offset_align verify_offset verify_state_load "
     "trim_verify_zero trim_backlog trim_backlog_batch write_iolog read_iolog_chunked "
     "replay_scale replay_align replay_skip merge_blktrace_file merge_blktrace_scalars "
     "merge_blktrace_iters ioscheduler zonesize zonecapacity zonerange zoneskip read_beyond_wp "
     "max_open_zones job_max_open_zones ignore_zone_limits zone_reset_threshold "
     "zone_reset_frequency thinktime_blocks_type thinktime_iotime latency_run profile "
     "cgroup cgroup_nodelete cgroup_weight uid gid hugepage-size iomem_align mem_align flow_id "
     "flow_sleep flow_watermark cmd_type client server daemonize remote-config trigger "
     "trigger-file trigger-timeout trigger-remote idle-prof parse-only showcmd debug "
     "warnings-fatal",
     NULL},
    {"nonvectored", "1|2"},
};

bool fio_name_is_switch(const char *name)
{
    return words_contain(ignored_switches, name);
}

bool fio_name_is_known(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(refusable); i++)
        if (words_contain(refusable[i].names, name))
            return true;
    return fio_name_is_switch(name) || words_contain(ignored_values, name);
}

void fio_name_offer_all(struct suggestion *suggestion)
{
    for (size_t i = 0; i < option_count; i++) {
        suggestion_offer(suggestion, options[i].name);
        suggestion_offer_words(suggestion, options[i].aliases);
    }
    suggestion_offer_words(suggestion, ignored_switches);
    suggestion_offer_words(suggestion, ignored_values);
}

static int unknown(const char *name, struct error *err)
{
    struct suggestion suggestion = {.typed = name};

    if (strpbrk(name, " \t:"))
        return fail(err, "'%s' is not an option; write a setting as NAME=VALUE", name);
    fio_name_offer_all(&suggestion);
    return fail(err, "'%s' is not an option; %s", name,
                suggestion_or(&suggestion, "`iolab options` lists them"));
}

int fio_name_judge(const char *name, const char *value, struct error *err)
{
    if (fio_name_is_switch(name) || words_contain(ignored_values, name))
        return 0;
    if (words_contain("exec_prerun exec_postrun", name))
        return fail(err, "%s is refused, since a plan runs no commands; run it yourself", name);
    for (size_t i = 0; i < COUNT_OF(refusable); i++) {
        if (!words_contain(refusable[i].names, name))
            continue;
        if (value && words_contain(refusable[i].harmless, value))
            return 0;
        return fail(
            err, "fio has %s, but iolab cannot obey it; remove it, or run this job with fio", name);
    }
    return unknown(name, err);
}
