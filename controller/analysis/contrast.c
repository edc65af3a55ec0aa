#include "controller/analysis/contrast.h"

#include <stdlib.h>
#include <string.h>

#include "controller/analysis/stats.h"

static struct reading read_side(const struct dataset *dataset, struct side side, size_t metric)
{
    struct arena arena = {0};
    struct reading reading = {0};
    double *logs = NULL, sum = 0, least = INFINITY;

    for (size_t b = 0; b < side.count; b++) {
        for (size_t t = 0; t < side.batches[b]->count; t++) {
            double value = side.batches[b]->values[t * dataset->metric_count + metric];

            if (isnan(value))
                continue;
            *ARENA_PUSH(&arena, logs, reading.trials) = log(value);
            sum += value;
            least = MIN(least, value);
        }
    }
    reading.value = least > 0 ? exp(stats_trimmed_mean(logs, reading.trials).mean)
                              : sum / (double)reading.trials;
    arena_free(&arena);
    return reading;
}

/* What belongs to a whole job is compared once, under the first of its directions. */
static bool repeats_its_job(const struct pairs *pairs, const struct pair *pair)
{
    const struct batch *own = pair->other.batches[0];

    for (const struct pair *earlier = pair; earlier-- > pairs->list;) {
        const struct batch *theirs = earlier->other.batches[0];

        if (theirs->job == own->job && !strcmp(theirs->machine, own->machine) &&
            earlier->baseline.batches[0]->job == pair->baseline.batches[0]->job)
            return earlier->factor.name == pair->factor.name;
        if (pair->group - earlier->group > 2)
            break;
    }
    return false;
}

struct contrasts contrasts_make(const struct dataset *dataset, const struct pairs *pairs,
                                struct arena *arena)
{
    struct contrasts contrasts = {0};
    struct error unused;

    for (size_t first = 0, end = 0; first < pairs->count; first = end) {
        while (end < pairs->count && pairs->list[end].factor.name == pairs->list[first].factor.name)
            end++;
        for (size_t m = 0; m < dataset->metric_count; m++) {
            const struct metric *metric = metric_find(dataset->metrics[m], &unused);

            for (const struct pair *pair = &pairs->list[first]; pair < &pairs->list[end]; pair++) {
                struct contrast contrast = {pair, metric, read_side(dataset, pair->baseline, m),
                                            read_side(dataset, pair->other, m), 0};

                contrast.ratio = contrast.other.value / contrast.baseline.value;
                if (contrast.baseline.trials && contrast.other.trials &&
                    !(metric->of_job && repeats_its_job(pairs, pair)))
                    *ARENA_PUSH(arena, contrasts.list, contrasts.count) = contrast;
            }
        }
    }
    return contrasts;
}
