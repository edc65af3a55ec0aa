/* Made-up experiments, which the real scheduler orders and stops, and the real analysis judges. */
#pragma once

#include <string.h>

#include "controller/analysis/effects.h"
#include "controller/analysis/pairs.h"
#include "controller/analysis/stats.h"
#include "controller/analysis/verdicts.h"
#include "controller/model/looks.h"
#include "controller/run/blocking.h"
#include "controller/run/rounds.h"
#include "tests/unit/simulation.h"

#define MOST_CASES 24
#define MOST_MACHINES 12
#define MOST_ROUNDS 600
#define NOISE_SERIES 6
#define NOISE_LENGTH 2560

/* The file says what they are. */
static const short recorded_trials[NOISE_SERIES][NOISE_LENGTH] = {
#include "tests/fixtures/noise/trials.inc"
};

struct world {
    const char
        *levels; /* a digit for each factor: how many it has. With a gate, the last is the job */
    size_t machines; /* 0 is one */
    unsigned rounds; /* if it is fixed */
    size_t trials;   /* otherwise the most that it may have, on each machine */
    bool is_gate;

    double
        noise; /* the deviation of a trial; of recorded noise, within a round, or 0 for as it was */
    double outliers; /* the part of the trials that lose 10% to 50% */
    double missing;  /* the part that give no result */
    double drift;    /* the deviation of each trial's step in a random walk */
    double noisier;  /* if not 0, the first factor's second level has this many times the noise */
    double shared;   /* the correlation of two machines' noise */
    double between_blocks; /* if not 0, the first factor is slow, and each of its blocks has this
                              noise */
    int series;            /* if not 0, which recorded noise */

    double loss;           /* of the cases whose number has all the bits of `where` */
    size_t where;          /* with a gate, that one case */
    size_t first_affected; /* machine */
    bool has_two_archs;    /* the first affected machine and those after it have the second */
};

struct experiment {
    struct world world;
    struct plan plan;
    struct plan_case plan_cases[MOST_CASES];
    struct run run;
    struct run_case cases[MOST_CASES];
    struct job jobs[MOST_CASES];
    struct dataset dataset;
    struct pairs pairs;
    struct prng prng;
    double noise_scale, walk, of_block;
    uint64_t block;
    uint32_t strata[MOST_CASES];
    size_t trials, place; /* so far; and in the recorded noise */
    struct effects effects;
    struct arena arena; /* of those */
};

static inline void describe_case(struct experiment *own, size_t number)
{
    struct arena *arena = &own->dataset.arena;
    struct job *job = &own->jobs[number];
    size_t rest = number;

    *job = (struct job){.name = "job", .variant = ""};
    for (const char *levels = own->world.levels; *levels; rest /= (size_t)(*levels++ - '0')) {
        if (own->world.is_gate && !levels[1])
            job->name = arena_printf(arena, "%zu", rest);
        else
            properties_set(&job->levels,
                           arena_printf(arena, "%c", (int)('a' + (levels - own->world.levels))),
                           arena_printf(arena, "%zu", rest % (size_t)(*levels - '0')), arena);
    }
    own->cases[number] = (struct run_case){"", "", (uint32_t)number, job->levels, job, 1};
    own->plan_cases[number].chain = (uint32_t)number;
}

static inline double deviation_within_rounds(const short *series, size_t cases)
{
    double squares = 0, values[MOST_CASES];
    size_t rounds = NOISE_LENGTH / cases;

    for (size_t round = 0; round < rounds; round++) {
        for (size_t i = 0; i < cases; i++)
            values[i] = series[round * cases + i] / 1e3;
        squares += pow(stats_deviation(values, cases), 2);
    }
    return sqrt(squares / (double)rounds);
}

static inline void experiment_begin(struct experiment *own, struct world world)
{
    struct arena *arena = &own->dataset.arena;
    size_t cases = 1;

    *own = (struct experiment){.world = world, .prng = {2009}};
    own->world.machines = MAX(world.machines, 1);
    for (const char *levels = world.levels; *levels; levels++)
        cases *= (size_t)(*levels - '0');
    own->plan = (struct plan){.rounds = 2, .cases = own->plan_cases, .case_count = cases};
    own->run = (struct run){.number = "1",
                            .plan_key = "",
                            .cases = own->cases,
                            .case_count = cases,
                            .inquiry = {.is_gate = world.is_gate,
                                        .is_auto = !world.rounds,
                                        .has_looked = !world.rounds,
                                        .allowed = UINT64_MAX}};
    for (size_t i = 0; i < cases; i++)
        own->strata[i] = (uint32_t)(i % (size_t)(*world.levels - '0'));
    if (world.between_blocks > 0)
        own->run.inquiry.blocking =
            (struct blocking){blocking_choose_rounds(world.rounds), own->strata, cases};
    own->dataset.runs.list = &own->run;
    own->dataset.runs.count = 1;
    own->noise_scale =
        world.series && world.noise > 0
            ? world.noise / deviation_within_rounds(recorded_trials[world.series - 1], cases)
            : 1;
    dataset_column(&own->dataset, metrics[METRIC_IOPS]);
    for (size_t i = 0; i < cases * own->world.machines; i++) {
        size_t number = i / own->world.machines, machine = i % own->world.machines;
        struct facts *facts = ARENA_NEW(arena, struct facts);

        if (!machine)
            describe_case(own, number);
        properties_set(&facts->of_machine, "arch",
                       world.has_two_archs && machine >= world.first_affected ? "arm" : "x86",
                       arena);
        *ARENA_PUSH(arena, own->dataset.list, own->dataset.count) =
            (struct batch){&own->run,
                           &own->cases[number],
                           &own->jobs[number],
                           .case_position = (unsigned)number,
                           .machine = arena_printf(arena, "m%zu", machine),
                           .facts = facts,
                           .operation = operations,
                           .trials = arena_calloc(arena, MOST_ROUNDS, sizeof(struct trial)),
                           .values = arena_calloc(arena, MOST_ROUNDS, sizeof(double))};
    }
    FOR_EACH (axis, own->cases->levels)
        pairs_add(&own->pairs, &own->dataset, factor_of_option(&own->dataset, axis->name), NULL,
                  false, arena);
}

static inline void run_slot(struct experiment *own, struct slot slot)
{
    const struct world *world = &own->world;
    size_t number = slot.case_index;
    bool is_hit = world->is_gate ? number == world->where : (number & world->where) == world->where;
    double common = normal(&own->prng);

    own->walk += world->drift * normal(&own->prng);
    own->trials++;
    for (size_t machine = 0; machine < world->machines; machine++) {
        struct batch *batch = &own->dataset.list[number * world->machines + machine];
        double noise = world->noise * (sqrt(fabs(world->shared)) *
                                           (machine && world->shared < 0 ? -common : common) +
                                       sqrt(1 - fabs(world->shared)) * normal(&own->prng));

        if (world->series)
            noise = own->noise_scale *
                    recorded_trials[world->series - 1][own->place++ % NOISE_LENGTH] / 1e3;
        batch->values[batch->count] =
            exp(own->walk + own->of_block +
                noise * (world->noisier > 0 && number % 2 ? world->noisier : 1)) *
            (is_hit && machine >= world->first_affected ? 1 - world->loss : 1) *
            (prng_unit(&own->prng) < world->outliers ? 0.5 + 0.4 * prng_unit(&own->prng) : 1);
        batch->trials[batch->count].round = slot.round;
        batch->count += prng_unit(&own->prng) >= world->missing;
    }
}

static inline const struct effects *judge_experiment(struct experiment *own, bool with_rows)
{
    struct comparison rows = {0};

    arena_free(&own->arena);
    if (with_rows)
        rows = verdicts_make(&own->dataset, 1, &own->pairs, MARGIN, (struct drift){NAN, NULL},
                             &own->arena);
    own->effects = effects_make(&own->dataset, &own->pairs,
                                (struct effects_request){1, MARGIN, NAN, &rows, own->world.is_gate},
                                &own->arena);
    return &own->effects;
}

static inline const struct effects *look(void *own, struct error *err)
{
    (void)err;
    return judge_experiment(own, false);
}

static inline void ignore_round(void *context, const struct slot *slots, size_t count)
{
    (void)context, (void)slots, (void)count;
}

/* One lane stands for all the machines, which run each trial together. */
static inline const struct effects *experiment_run(struct experiment *own)
{
    struct dispatch dispatch = {
        .setup = {&own->plan, &own->run, .hooks = {.look = look, .context = own}}};
    struct scheduler *scheduler = &dispatch.scheduler;
    size_t lane;

    FOR_EACH (batch, own->dataset)
        batch->count = 0;
    own->run.rounds = own->world.rounds ? own->world.rounds : FIRST_LOOK;
    own->trials = 0;
    own->place = (size_t)prng_below(&own->prng, NOISE_LENGTH);
    own->walk = 0;
    scheduler_init(scheduler, &own->plan, prng_below(&own->prng, UINT64_MAX), 1,
                   (struct scheduler_listener){.planned = ignore_round});
    scheduler_join(scheduler, 0, (struct ending[MOST_CASES]){0});
    rounds_recall(&dispatch, (struct slots){0});
    rounds_begin(&dispatch);
    do {
        for (scheduler_release(scheduler, 0); scheduler_next(scheduler, &lane) == NEXT_TRIAL;
             scheduler_release(scheduler, 0)) {
            uint64_t block = scheduler_block(scheduler, scheduler_in_hand(scheduler, 0));

            if (own->world.between_blocks > 0 && block != own->block)
                own->of_block = own->world.between_blocks * normal(&own->prng);
            own->block = block;
            run_slot(own, scheduler_in_hand(scheduler, 0));
            scheduler_finish(scheduler, 0, TRIAL_OK);
        }
    } while (rounds_go_on(&dispatch, NULL) && scheduler->slot_count <= own->world.trials &&
             scheduler->rounds <= MOST_ROUNDS);
    scheduler_free(scheduler);
    arena_free(&dispatch.arena);
    return judge_experiment(own, !own->world.is_gate);
}

static inline void experiment_end(struct experiment *own)
{
    arena_free(&own->arena);
    arena_free(&own->dataset.arena);
}
