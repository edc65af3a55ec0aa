/* What a run is asked, and for how long. Any mistake in that is found before it runs. */
#include "controller/cli/run.h"

#include <strings.h>

#include "common/numbers.h"
#include "controller/model/looks.h"
#include "controller/plan/design.h"

/* The run's cases with no trials, which are enough to pair. One case has all the machines. */
static void foresee(struct running *own, struct question *question)
{
    static const struct facts none;
    struct dataset *dataset = &question->dataset;
    struct run *run = dataset->runs.list = arena_copy(&dataset->arena, &own->run, sizeof own->run);

    dataset->runs.count = 1;
    run->number = run->plan_key = "";
    FOR_EACH (level, run->cases->levels)
        *ARENA_PUSH(&dataset->arena, question->names.axes.list, question->names.axes.count) =
            level->name;
    for (size_t i = 0; i < run->case_count; i++)
        for (unsigned job = 0; job < run->cases[i].job_count; job++)
            for (size_t machine = 0; machine < (i ? 1 : own->machines.count); machine++)
                *ARENA_PUSH(&dataset->arena, dataset->list, dataset->count) =
                    (struct batch){run,
                                   &run->cases[i],
                                   &run->cases[i].jobs[job],
                                   .case_id = (int64_t)i,
                                   .job_position = job,
                                   .machine = own->machines.list[machine].name,
                                   .facts = &none,
                                   .operation = operations};
}

/* As the store will find them, once the run is in it. */
static struct job_kinds foresee_kinds(const struct run *run, struct arena *arena)
{
    struct job_kinds kinds = {0};

    for (const struct run_case *which = run->cases; which < run->cases + run->case_count; which++)
        for (const struct job *job = which->jobs; job < which->jobs + which->job_count; job++)
            job_kinds_add(&kinds, job->options, arena);
    return kinds;
}

static int check_question(struct running *own, struct error *err)
{
    const struct inquiry *inquiry = &own->run.inquiry;
    struct question question = {.call = own->call};
    struct pairs pairs = {0};
    const char *levels;
    int status;

    question.dataset.kinds = foresee_kinds(&own->run, &question.dataset.arena);
    question_take_defaults(own->call, inquiry, true);
    status = question_read_metrics(&question, err);
    /* Only the agents know the levels of these. */
    if (!status && (inquiry->is_gate || inquiry->by || inquiry->baseline) &&
        !(inquiry->by && words_contain("arch kernel filesystem direction", inquiry->by))) {
        foresee(own, &question);
        design_describe_options(&question.dataset);
        status = question_pair(&question, &pairs, &levels, err);
        if (!status && !pairs.count && (inquiry->is_gate || !inquiry->is_builtin))
            status = fail(err,
                          "%s: this run would have nothing to compare (%s); sweep something with "
                          "--vary, as in --vary ioengine=libaio,io_uring",
                          inquiry->is_gate ? "--gate"
                          : inquiry->by    ? "by"
                                           : "baseline",
                          levels);
    }
    arena_free(&question.dataset.arena);
    return status;
}

int run_check_inquiry(struct running *own, struct error *err)
{
    return own->mode == RUN_NEW ? check_question(own, err) : 0;
}

static void read_new(struct running *own)
{
    struct inquiry *inquiry = &own->run.inquiry;
    struct invocation *call = own->call;

    if (invocation_value(call, "metric")) {
        inquiry->metrics = invocation_values(call, "metric");
        inquiry->is_builtin = false;
    }
    inquiry->margin =
        invocation_value(call, "margin") ? invocation_value(call, "margin") : inquiry->margin;
    inquiry->is_gate |= invocation_value(call, "gate") != NULL;
    if (inquiry->is_gate && !own->plan.has_repeat) {
        inquiry->is_auto = true;
        own->run.rounds = own->plan.rounds = FIRST_LOOK;
    }
    inquiry->has_looked = inquiry->is_auto;
    inquiry->spent = 0;
    inquiry->allowed = inquiry->budget;
}

/* Whoever adds rounds has seen the results, so from here on the intervals allow for looking. */
static int read_more(struct running *own, struct error *err)
{
    const char *more = invocation_value(own->call, "more"),
               *budget = invocation_value(own->call, "budget");
    struct inquiry *inquiry = &own->run.inquiry;
    bool is_auto = more && !strcasecmp(more, "auto");
    uint64_t count = 0, time = inquiry->budget ? inquiry->budget : DEFAULT_BUDGET;

    if (budget && !is_auto)
        return fail(err, "--budget is for --more auto; add that");
    if (budget && read_time(&(struct number_reader){0}, budget, SECOND, &time, err))
        return fail_at(err, "%s", "--budget");
    if (!more)
        return 0;
    if (!is_auto &&
        invocation_number(own->call, "more", 1, MAX_ROUNDS - own->run.rounds, &count, err))
        return fail(err, "%s, or auto", err->text);
    own->more_rounds = is_auto ? 1 : (unsigned)count;
    inquiry->has_looked = true;
    inquiry->is_auto |= is_auto;
    inquiry->budget = time;
    inquiry->allowed = inquiry->spent + (is_auto ? time : 0);
    return 0;
}

int run_read_inquiry(struct running *own, struct error *err)
{
    if (own->run.id)
        return read_more(own, err);
    read_new(own);
    return 0;
}
