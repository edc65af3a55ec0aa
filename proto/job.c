#include "proto/job.h"

#include <assert.h>

#include "common/alloc.h"
#include "proto/bounds.h"

/* What each value of rw does. If the operations differ, rwmixread is the first one's share. */
static const struct pattern {
    enum direction first, second;
    bool is_random, trims_first;
} patterns[] = {
    [IOLAB__PATTERN__KIND__READ] = {DIR_READ, DIR_READ, .is_random = false},
    [IOLAB__PATTERN__KIND__WRITE] = {DIR_WRITE, DIR_WRITE, .is_random = false},
    [IOLAB__PATTERN__KIND__READWRITE] = {DIR_READ, DIR_WRITE, .is_random = false},
    [IOLAB__PATTERN__KIND__RANDREAD] = {DIR_READ, DIR_READ, .is_random = true},
    [IOLAB__PATTERN__KIND__RANDWRITE] = {DIR_WRITE, DIR_WRITE, .is_random = true},
    [IOLAB__PATTERN__KIND__RANDRW] = {DIR_READ, DIR_WRITE, .is_random = true},
    [IOLAB__PATTERN__KIND__TRIM] = {DIR_TRIM, DIR_TRIM, .is_random = false},
    [IOLAB__PATTERN__KIND__RANDTRIM] = {DIR_TRIM, DIR_TRIM, .is_random = true},
    [IOLAB__PATTERN__KIND__TRIMWRITE] = {DIR_WRITE, DIR_WRITE, .trims_first = true},
    [IOLAB__PATTERN__KIND__RANDTRIMWRITE] = {DIR_WRITE, DIR_WRITE, true, .trims_first = true},
};

static const struct pattern *pattern_for(Iolab__Pattern__Kind kind)
{
    assert((size_t)kind < COUNT_OF(patterns)); /* tests/unit/job.c tries every value */
    return &patterns[kind];
}

static const struct pattern *pattern_of(const Iolab__Job *job)
{
    return pattern_for(job->rw ? job->rw->kind : IOLAB__PATTERN__KIND__READ);
}

bool pattern_is_random(Iolab__Pattern__Kind kind)
{
    return pattern_for(kind)->is_random;
}

bool job_is_random(const Iolab__Job *job)
{
    return pattern_of(job)->is_random;
}

bool job_is_mixed(const Iolab__Job *job)
{
    return pattern_of(job)->first != pattern_of(job)->second;
}

bool job_advises_random(const Iolab__Job *job)
{
    if (job->fadvise_hint == IOLAB__FILE_ADVICE__FILE_ADVICE_PATTERN)
        return job_is_random(job);
    return job->fadvise_hint == IOLAB__FILE_ADVICE__FILE_ADVICE_RANDOM;
}

/* Of the first and the last main operation among some. Their shares are a guess. */
static struct mix mix_of(unsigned some)
{
    struct mix mix = {DIRECTIONS, DIR_READ, 100};

    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        if (some & OPERATION_BIT(direction) && direction != DIR_SYNC) {
            mix.first = MIN(mix.first, direction);
            mix.second = direction;
        }
    }
    mix.first = MIN(mix.first, mix.second);
    mix.first_percent = mix.first == mix.second ? 100 : 50;
    return mix;
}

struct mix job_mix(const Iolab__Job *job)
{
    const struct pattern *pattern = pattern_of(job);

    if (job_runs_program(job) || job_names_files(job))
        return mix_of(job_engine(job)->operations);
    if (job->read_iolog)
        return mix_of(job->read_iolog->operations);
    if (job->verify_only)
        return mix_of(OPERATION_BIT(DIR_READ));
    if (!job_is_mixed(job) || job->rwmixread >= 100)
        return (struct mix){pattern->first, pattern->first, 100};
    if (!job->rwmixread)
        return (struct mix){pattern->second, pattern->second, 100};
    return (struct mix){pattern->first, pattern->second, (unsigned)job->rwmixread};
}

unsigned job_percent(const Iolab__Job *job, enum direction direction)
{
    struct mix mix = job_mix(job);

    if (direction == mix.first)
        return mix.first_percent;
    return direction == mix.second ? 100 - mix.first_percent : 0;
}

bool job_modifies(const Iolab__Job *job)
{
    struct mix mix = job_mix(job);

    return operations[mix.first].modifies || operations[mix.second].modifies;
}

bool job_does(const Iolab__Job *job, enum direction direction)
{
    if (job->read_iolog)
        return job->read_iolog->operations & OPERATION_BIT(direction);
    if (direction == DIR_MAP || direction == DIR_UNMAP)
        return job->map_each;
    if (direction != DIR_SYNC)
        return job_percent(job, direction) > 0 || (direction == DIR_TRIM && job_trims_first(job));
    if (job_modifies(job))
        return job->fsync || job->fdatasync || job->end_fsync || job->fsync_on_close ||
               job->sync_file_range;
    return job->like_fio && job->end_fsync && job_is_mixed(job); /* even with rwmixread=100 */
}

bool job_transfers(const Iolab__Job *job, enum direction direction)
{
    return operations[direction].is_main && job_does(job, direction);
}

bool job_trims_first(const Iolab__Job *job)
{
    return pattern_of(job)->trims_first && job_percent(job, DIR_WRITE);
}

bool job_names_files(const Iolab__Job *job)
{
    return job_engine(job)->names_files;
}

bool job_has_file_set(const Iolab__Job *job)
{
    return job_names_files(job) || (job_has_files(job) && !job->filename &&
                                    job->numjobs * job->nrfiles > MAX_FILES_PER_CASE);
}

bool job_opens_as_it_goes(const Iolab__Job *job)
{
    return job_has_files(job) && !job_names_files(job) &&
           (job->openfiles || job->create_on_open || job->fsync_on_close || job_has_file_set(job));
}

uint64_t job_open_file_count(const Iolab__Job *job)
{
    if (job_names_files(job))
        return 1;
    if (job->openfiles)
        return MIN(job->openfiles, job_file_count(job));
    if (job_opens_as_it_goes(job) && job->file_service_type &&
        job->file_service_type->kind == IOLAB__SERVICE__KIND__SEQUENTIAL)
        return MIN(job_depth(job) + 1, job_file_count(job));
    return job_file_count(job);
}

bool job_shapes_data(const Iolab__Job *job)
{
    return job->buffer_pattern || job->buffer_compress_percentage || job->dedupe_percentage;
}

bool job_has_priorities(const Iolab__Job *job)
{
    return job->cmdprio_percentage || job->cmdprio_bssplit;
}

unsigned job_random_percent(const Iolab__Job *job, enum direction direction)
{
    const Iolab__Pair *pair = job->percentage_random;

    if (!pair || !(operations[direction].half == READ_HALF ? pair->has_read : pair->has_write))
        return 100;
    return (unsigned)pair_value(pair, direction);
}

bool job_visits_each_block(const Iolab__Job *job)
{
    return !job->norandommap ||
           job->random_generator == IOLAB__RANDOM_GENERATOR__RANDOM_GENERATOR_LFSR;
}

const struct engine_traits *job_engine(const Iolab__Job *job)
{
    return engine_traits_of(job->ioengine);
}

bool job_is_queued(const Iolab__Job *job)
{
    return job_engine(job)->queues && (!job_engine(job)->blocks || job->iodepth > 1);
}

bool job_maps(const Iolab__Job *job)
{
    return job_engine(job)->maps;
}

bool job_runs_program(const Iolab__Job *job)
{
    return job_engine(job)->runs_program;
}

bool job_uses_target(const Iolab__Job *job)
{
    return job_has_files(job) || job_runs_program(job);
}

size_t job_thread_cpus(const Iolab__Job *job, uint32_t thread, const uint32_t **cpus)
{
    const Iolab__Numbers *allowed = job->cpus_allowed;
    bool split = job->cpus_allowed_policy == IOLAB__CPU_POLICY__CPU_POLICY_SPLIT;

    *cpus = allowed ? allowed->numbers + (split ? thread % allowed->n_numbers : 0) : NULL;
    return !allowed ? 0 : split ? 1 : allowed->n_numbers;
}

bool job_is_lockstep(const Iolab__Job *job)
{
    return job->file_service_type && job->file_service_type->kind == IOLAB__SERVICE__KIND__LOCKSTEP;
}

bool job_has_files(const Iolab__Job *job)
{
    if (job_maps(job))
        return job->map_backing == IOLAB__MAP_BACKING__MAP_BACKING_FILE;
    return !job_engine(job)->moves_nothing;
}

bool job_has_buffers(const Iolab__Job *job)
{
    return !job_names_files(job) && (!job_maps(job) || job->map_op == IOLAB__MAP_OP__MAP_OP_COPY);
}

bool job_has_map_flag(const Iolab__Job *job, Iolab__MapFlags__Flag flag)
{
    for (size_t i = 0; job->map_flags && i < job->map_flags->n_flags; i++)
        if (job->map_flags->flags[i] == flag)
            return true;
    return false;
}

bool job_is_rate_limited(const Iolab__Job *job)
{
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        if (job_transfers(job, direction) &&
            (pair_value(job->rate, direction) || pair_value(job->rate_iops, direction)))
            return true;
    return false;
}

bool job_verifies(const Iolab__Job *job)
{
    return job->verify != IOLAB__VERIFY__VERIFY_NONE || job->verify_pattern;
}

bool job_verifies_bare_pattern(const Iolab__Job *job)
{
    return job->verify_pattern && job->verify != IOLAB__VERIFY__VERIFY_XXHASH;
}

bool job_only_verifies(const Iolab__Job *job)
{
    return job_verifies(job) && job->do_verify &&
           !(job->like_fio ? job_fio_writes(job) : job_does(job, DIR_WRITE));
}

bool job_prefills(const Iolab__Job *job)
{
    return job->prefill || job->overwrite;
}

bool job_leaves_files_empty(const Iolab__Job *job)
{
    return !job_prefills(job) && (job->fallocate == IOLAB__FALLOCATE__FALLOCATE_NONE ||
                                  job->fallocate == IOLAB__FALLOCATE__FALLOCATE_KEEP);
}

bool job_fio_reads(const Iolab__Job *job)
{
    return job_is_mixed(job) || job_does(job, DIR_READ);
}

bool job_fio_writes(const Iolab__Job *job)
{
    return job_is_mixed(job) || job_does(job, DIR_WRITE);
}

bool job_has_fio_map(const Iolab__Job *job)
{
    for (enum direction direction = 0; direction < FIO_DIRECTIONS; direction++)
        if (job_alignment(job, direction) != job_block_sizes(job, direction).least)
            return false;
    return job_is_random(job) && job_visits_each_block(job) &&
           (!job->random_distribution ||
            job->random_distribution->kind == IOLAB__DISTRIBUTION__KIND__UNIFORM);
}

unsigned job_depth(const Iolab__Job *job)
{
    return job_is_queued(job) ? (unsigned)job->iodepth : 1;
}

uint64_t job_file_count(const Iolab__Job *job)
{
    return job->filename ? job->filename->n_names : job->nrfiles;
}

uint64_t pair_value(const Iolab__Pair *pair, enum direction direction)
{
    if (!pair)
        return 0;
    return operations[direction].half == READ_HALF ? pair->read : pair->write;
}

size_t split_shares(const Iolab__Split *split, enum direction direction,
                    Iolab__Share *const **shares)
{
    bool read_half = operations[direction].half == READ_HALF;

    *shares = NULL;
    if (!split)
        return 0;
    *shares = read_half ? split->read : split->write;
    return read_half ? split->n_read : split->n_write;
}

uint64_t amount_bytes(const Iolab__Amount *amount)
{
    return amount ? amount->bytes : 0;
}

bool amount_is_percent(const Iolab__Amount *amount)
{
    return amount && amount->percent;
}

static struct block_sizes widen(struct block_sizes a, struct block_sizes b)
{
    return (struct block_sizes){MIN(a.least, b.least), MAX(a.most, b.most),
                                greatest_common_divisor(a.step, b.step)};
}

struct block_sizes job_block_sizes(const Iolab__Job *job, enum direction direction)
{
    struct block_sizes sizes = {.least = UINT64_MAX};
    Iolab__Share *const *shares;
    size_t count = split_shares(job->bssplit, direction, &shares);
    const Iolab__Range *range = NULL;
    uint64_t size = pair_value(job->bs, direction);

    if (job_names_files(job)) /* an offset is the number of a file */
        return (struct block_sizes){1, 1, 1};
    if (job->read_iolog)
        return (struct block_sizes){job->read_iolog->step, job->read_iolog->longest,
                                    job->read_iolog->step};
    for (size_t i = 0; i < count; i++)
        sizes = widen(sizes,
                      (struct block_sizes){shares[i]->value, shares[i]->value, shares[i]->value});
    if (count)
        return sizes;
    if (job->bsrange)
        range = operations[direction].half == READ_HALF ? job->bsrange->read : job->bsrange->write;
    if (range && range->low && job->bs_unaligned)
        return (struct block_sizes){range->low, range->high, 1};
    if (range && range->low)
        return (struct block_sizes){range->low, range->high - range->high % range->low, range->low};
    size = size ? size : DEFAULT_BLOCK_SIZE;
    return (struct block_sizes){size, size, size};
}

struct block_sizes job_all_block_sizes(const Iolab__Job *job)
{
    struct block_sizes sizes = {.least = UINT64_MAX};

    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        if (job_transfers(job, direction))
            sizes = widen(sizes, job_block_sizes(job, direction));
    return sizes;
}

uint64_t job_least_block(const Iolab__Job *job)
{
    return MIN(job_block_sizes(job, DIR_READ).least, job_block_sizes(job, DIR_WRITE).least);
}

uint64_t job_alignment(const Iolab__Job *job, enum direction direction)
{
    uint64_t asked = pair_value(job->blockalign, direction);

    return asked ? asked : job_block_sizes(job, direction).least;
}

uint64_t job_write_unit(const Iolab__Job *job)
{
    uint64_t unit =
        greatest_common_divisor(job_block_sizes(job, DIR_WRITE).step, job->verify_interval);
    int64_t hole = job->rw ? job->rw->step : 0;

    if (job_is_random(job))
        return greatest_common_divisor(unit, pair_value(job->blockalign, DIR_WRITE));
    return greatest_common_divisor(unit, (uint64_t)(hole < 0 ? -hole : hole));
}
