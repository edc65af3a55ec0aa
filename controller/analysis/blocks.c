/* Effects within rounds. A round runs every case once, so what its cases share is drift. */
#include "controller/analysis/family.h"

#include <math.h>

#include "controller/analysis/stats.h"

#define SPARSEST 16 /* places in the table of cases and blocks, for each trial */
#define SMALL_TABLE 1000000
#define MOST_ROWS_CROSSED 64 /* more could only add degrees of freedom, and there are plenty */

static const struct side *side_of(const struct kin *kin, size_t side)
{
    return side ? &kin->pair->other : &kin->pair->baseline;
}

static int block_order(const void *a, const void *b)
{
    const struct block *first = a, *second = b;
    int order = COMPARE(first->run_id, second->run_id);

    return order ? order : COMPARE(first->round, second->round);
}

/* Sides that a run could not shuffle within a round have run side by side only cycle by cycle. */
static bool goes_by_cycles(const struct family *family)
{
    FOR_EACH (kin, *family) {
        const struct batch *base = kin->pair->baseline.batches.list[0],
                           *other = kin->pair->other.batches.list[0];

        if (blocking_stratum(&base->run->inquiry.blocking, base->case_position) !=
            blocking_stratum(&other->run->inquiry.blocking, other->case_position))
            return true;
    }
    return false;
}

static struct block block_of(const struct family *family, const struct batch *batch, size_t trial)
{
    uint32_t round = batch->trials[trial].round;

    return (struct block){batch->run->id, family->goes_by_cycles
                                              ? blocking_cycle(&batch->run->inquiry.blocking, round)
                                              : round};
}

/* Those of the other sides. Returns how many samples those have. */
static size_t list_blocks(struct family *family, struct arena *arena)
{
    size_t trials, kept = 0;

    FOR_EACH (kin, *family)
        FOR_EACH (batch, kin->pair->other.batches)
            for (size_t t = 0; t < (*batch)->count; t++)
                if (!t ||
                    block_of(family, *batch, t).round != block_of(family, *batch, t - 1).round)
                    *ARENA_PUSH(arena, family->blocks, family->block_count) =
                        block_of(family, *batch, t);
    trials = family->block_count;
    qsort(family->blocks, trials, sizeof *family->blocks, block_order);
    for (size_t i = 0; i < trials; i++)
        if (!kept || block_order(&family->blocks[kept - 1], &family->blocks[i]))
            family->blocks[kept++] = family->blocks[i];
    family->block_count = kept;
    return trials;
}

/* The mean of its trials in each; NAN where it has none. */
static double *logs_by_block(const struct family *family, const struct side *side,
                             struct arena *arena)
{
    double *logs = arena_calloc(arena, family->block_count, sizeof *logs);
    double *counts = xcalloc(family->block_count, sizeof *counts);

    FOR_EACH (batch, side->batches) {
        for (size_t t = 0; t < (*batch)->count; t++) {
            double value = log(batch_value(family->dataset, *batch, t, family->column));
            struct block own = block_of(family, *batch, t);
            const struct block *block =
                bsearch(&own, family->blocks, family->block_count, sizeof own, block_order);

            if (block && !isnan(value)) {
                logs[block - family->blocks] += value;
                counts[block - family->blocks]++;
            }
        }
    }
    for (size_t i = 0; i < family->block_count; i++)
        logs[i] = counts[i] > 0 ? logs[i] / counts[i] : (double)NAN;
    free(counts);
    return logs;
}

static size_t count_shared(const struct family *family, const struct kin *kin)
{
    size_t shared = 0;

    for (size_t i = 0; i < family->block_count; i++)
        shared += isnan(kin->logs[0][i] + kin->logs[1][i]) ? 0 : 1;
    return shared > 1 ? shared : 0;
}

void blocks_find(struct family *family, struct arena *arena)
{
    size_t trials, shared = 0, kept = 0;
    bool fits;

    family->goes_by_cycles = goes_by_cycles(family);
    trials = list_blocks(family, arena);
    fits = !family->has_zeros &&
           family->count * family->block_count <= MAX(SPARSEST * trials, SMALL_TABLE);
    FOR_EACH (kin, *family) {
        fits &= kin->pair->baseline.machines.count == 1 && kin->pair->other.machines.count == 1;
        for (size_t side = 0; fits && side < 2; side++)
            kin->logs[side] = logs_by_block(family, side_of(kin, side), arena);
        shared += fits ? count_shared(family, kin) : 0;
    }
    if (!fits || 2 * shared < trials) {
        family->block_count = 0;
        return;
    }
    FOR_EACH (kin, *family)
        if (count_shared(family, kin))
            family->list[kept++] = *kin;
    family->count = kept;
}

/* The cases of a question on one machine, over some blocks. */
struct fit {
    const double **logs;
    size_t cases, blocks;
    double *of_case, *of_block; /* their levels. A block with under two cases has NAN */
    double *scratch;
};

static void level_blocks(const struct fit *fit)
{
    for (size_t r = 0; r < fit->blocks; r++) {
        size_t count = 0;

        for (size_t c = 0; c < fit->cases; c++)
            if (!isnan(fit->scratch[count] = fit->logs[c][r] - fit->of_case[c]))
                count++;
        fit->of_block[r] = count > 1 ? stats_trimmed_mean(fit->scratch, count).mean : (double)NAN;
    }
}

/* Leaves its values, less their blocks' levels, in order in the scratch. Returns how many. */
static size_t level_case(const struct fit *fit, size_t c)
{
    size_t count = 0;

    for (size_t r = 0; r < fit->blocks; r++)
        if (!isnan(fit->scratch[count] = fit->logs[c][r] - fit->of_block[r]))
            count++;
    fit->of_case[c] = stats_trimmed_mean(fit->scratch, count).mean;
    return count;
}

/* With trials missing, a block's level depends on which cases it has, so it takes another pass. */
static void level_all(const struct fit *fit)
{
    bool has_gaps = false;

    for (size_t c = 0; c < fit->cases; c++)
        has_gaps |= level_case(fit, c) < fit->blocks;
    level_blocks(fit);
    for (size_t c = 0; has_gaps && c < fit->cases; c++)
        level_case(fit, c);
    if (has_gaps)
        level_blocks(fit);
}

/* Gives a case its last level, and its winsorised residuals. Returns how many values that keeps. */
static double winsorise(const struct fit *fit, size_t c, double *residuals)
{
    size_t count = level_case(fit, c), cut = stats_trimmed_from_each_end(count);
    double low = fit->scratch[cut], high = fit->scratch[count ? count - cut - 1 : 0], sum = 0;

    for (size_t r = 0; r < fit->blocks; r++) {
        residuals[r] = fit->logs[c][r] - fit->of_block[r];
        if (!isnan(residuals[r]))
            sum += residuals[r] = MIN(MAX(residuals[r], low), high);
    }
    for (size_t r = 0; r < fit->blocks; r++)
        residuals[r] -= sum / (double)count;
    return (double)(count - 2 * cut);
}

/* A block's level has taken up one case's worth of its noise, which this makes up for. */
static void centre_blocks(const struct fit *fit, double *residuals)
{
    for (double *block = residuals; block < residuals + fit->blocks; block++) {
        double sum = 0, count = 0;

        for (size_t c = 0; c < fit->cases; c++) {
            sum += isnan(block[c * fit->blocks]) ? 0 : block[c * fit->blocks];
            count += isnan(block[c * fit->blocks]) ? 0 : 1;
        }
        for (double *own = block; own < block + fit->cases * fit->blocks; own += fit->blocks)
            *own = isnan(*own) ? 0 : (*own - sum / count) * sqrt(count / (count - 1));
    }
}

/* A question's sum so far. Errors add up by block, so noise that machines share counts once. */
struct sum {
    size_t from, blocks;
    size_t *row_of, rows; /* for each held level, 1 more than the first of its two rows; or 0 */
    double *errors;       /* each block's part in the error of each row */
    double mean, kept, cases;
};

static void add_machine(struct sum *sum, struct terms terms)
{
    struct arena arena = {0};
    size_t cases = 2 * terms.count, blocks = sum->blocks;
    struct fit fit = {arena_calloc(&arena, cases, sizeof(double *)),
                      cases,
                      blocks,
                      arena_calloc(&arena, cases, sizeof(double)),
                      arena_calloc(&arena, blocks, sizeof(double)),
                      arena_calloc(&arena, MAX(cases, blocks) + 1, sizeof(double))};
    double *residuals = arena_calloc(&arena, cases * blocks, sizeof *residuals);
    double *kept = arena_calloc(&arena, cases, sizeof *kept);

    for (size_t c = 0; c < cases; c++)
        fit.logs[c] = terms.list[c / 2].kin->logs[c % 2] + sum->from;
    level_all(&fit);
    for (size_t c = 0; c < cases; c++)
        sum->kept += kept[c] = winsorise(&fit, c, residuals + c * blocks);
    centre_blocks(&fit, residuals);
    for (size_t c = 0; c < cases; c++) {
        double weight = c % 2 ? terms.list[c / 2].weight : -terms.list[c / 2].weight;
        double *errors =
            sum->errors + (sum->row_of[terms.list[c / 2].kin->held] - 1 + c % 2) * blocks;

        sum->mean += weight * fit.of_case[c];
        weight *= kept[c] > 1 ? 1 / sqrt(kept[c] * (kept[c] - 1)) : (double)NAN;
        for (size_t r = 0; r < blocks; r++)
            errors[r] += weight * residuals[c * blocks + r];
    }
    sum->cases += (double)cases;
    arena_free(&arena);
}

static double product(const struct sum *sum, size_t row, size_t other)
{
    double total = 0;

    for (size_t r = 0; r < sum->blocks; r++)
        total += sum->errors[row * sum->blocks + r] * sum->errors[other * sum->blocks + r];
    return total;
}

/* How many independent rows they amount to, by Satterthwaite. */
static double independent_rows(const struct sum *sum)
{
    size_t rows = MIN(sum->rows, MOST_ROWS_CROSSED);
    double trace = 0, squares = 0;

    for (size_t i = 0; i < rows; i++) {
        trace += product(sum, i, i);
        for (size_t j = 0; j <= i; j++)
            squares += (j < i ? 2 : 1) * pow(product(sum, i, j), 2);
    }
    return squares > 0 ? trace * trace / squares : 1;
}

/*
 * The variance is the larger of the one pooled over the cases and the question's own. Pooling alone
 * misses noise that belongs to a level, as a second disk's does.
 */
static struct estimate sum_up(const struct sum *sum)
{
    double pooled = 0, own = 0, rows = (double)sum->rows;

    for (size_t i = 0; i < sum->rows; i++)
        pooled += product(sum, i, i);
    for (size_t r = 0; r < sum->blocks; r++) {
        double total = 0;

        for (size_t i = 0; i < sum->rows; i++)
            total += sum->errors[i * sum->blocks + r];
        own += total * total * (rows - 1) / rows;
    }
    return (struct estimate){sum->mean, own > pooled ? own : pooled,
                             (sum->kept / sum->cases - 1) * independent_rows(sum)};
}

static struct estimate estimate_over(const struct family *family, struct terms terms, size_t from,
                                     size_t to)
{
    struct sum sum = {from, to - from, .row_of = xcalloc(family->held_count, sizeof(size_t))};
    struct estimate estimate;

    FOR_EACH (term, terms)
        if (!sum.row_of[term->kin->held])
            sum.row_of[term->kin->held] = (sum.rows += 2) - 1;
    sum.errors = xcalloc(sum.rows * sum.blocks, sizeof *sum.errors);
    for (size_t first = 0, end = 0; first < terms.count; first = end) {
        while (end < terms.count && terms.list[end].kin->machine == terms.list[first].kin->machine)
            end++;
        add_machine(&sum, (struct terms){terms.list + first, end - first});
    }
    estimate = sum_up(&sum);
    free(sum.errors);
    free(sum.row_of);
    return estimate;
}

/* What several runs disagree by, beyond their noise, widens it. */
struct estimate blocks_estimate(const struct family *family, struct terms terms, size_t count)
{
    struct estimate whole = estimate_over(family, terms, 0, count);
    double *means = xcalloc(count, sizeof *means), excess;
    size_t runs = 0;

    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && family->blocks[end].run_id == family->blocks[first].run_id)
            end++;
        if (end - first < count &&
            !isnan(means[runs] = estimate_over(family, terms, first, end).mean))
            runs++;
    }
    excess = pow(stats_deviation(means, runs), 2) / (double)runs - whole.variance;
    free(means);
    return excess > 0 ? stats_difference((struct estimate){0, excess, (double)runs - 1}, whole)
                      : whole;
}
