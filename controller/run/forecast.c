#include "controller/run/forecast.h"

#include <stdio.h>

#include "controller/run/boots.h"
#include "controller/run/rounds.h"
#include "proto/bounds.h"

/* The mean of the cases that have been tried, which stands in for one that has no time limit. */
static double usual_time(const struct dispatch *dispatch)
{
    double sum = 0, count = 0;

    for (size_t i = 0; i < dispatch->setup.plan->case_count; i++) {
        sum += (double)dispatch->trial_time[i];
        count += dispatch->trial_time[i] > 0;
    }
    return count > 0 ? sum / count : 0;
}

static double time_left_of(const struct dispatch *dispatch, const struct member *member,
                           double usual, struct forecast *forecast)
{
    const struct scheduler *scheduler = &dispatch->scheduler;
    size_t next = scheduler->lanes[member->index].next;
    double left = boots_time_left(dispatch, member->index);

    for (size_t place = next; place < scheduler->slot_count; place++) {
        size_t which = scheduler->slots[place].case_index;
        const Iolab__Assessment *checked =
            dispatch->participants[member->index].opened->cases[which];
        double time = (double)dispatch->trial_time[which];

        if (!scheduler_needs(scheduler, member->index, place))
            continue;
        if (time == 0) {
            time = checked->has_time_limit ? (double)checked->time_limit : usual;
            forecast->at_most |= checked->has_time_limit && !checked->time_based;
        }
        forecast->known &= time > 0;
        if (place == next && member->state == MEMBER_RUNNING)
            time = MAX(time - (double)member->progress.elapsed, 0);
        left += time;
    }
    return left;
}

struct forecast forecast_time_left(const struct dispatch *dispatch)
{
    double usual = usual_time(dispatch), total = 0;
    const struct inquiry *inquiry = &dispatch->setup.run->inquiry;
    struct forecast forecast = {.known = true};

    if (inquiry->is_auto && inquiry->allowed > rounds_time_spent(dispatch))
        return (struct forecast){true, true, inquiry->allowed - rounds_time_spent(dispatch)};
    FOR_EACH (member, dispatch->members) {
        const struct booting *booting = &dispatch->participants[member->index].booting;
        double own = dispatch->participants[member->index].opened && !member->loss
                         ? time_left_of(dispatch, member, usual, &forecast)
                         : 0;

        forecast.known &= !booting->is_wanted || booting->count;
        total = dispatch->setup.plan->schedule == SCHEDULE_SERIAL ? total + own : MAX(total, own);
    }
    forecast.time = (uint64_t)MIN(total, (double)MAX_TIME);
    return forecast;
}

struct cost forecast_cost(const struct dispatch *dispatch, size_t machine)
{
    const Iolab__Opened *opened = dispatch->participants[machine].opened;
    const struct plan *plan = dispatch->setup.plan;
    struct cost cost = {dispatch->names.list[machine], .is_checked = opened != NULL};

    for (size_t i = 0; i < plan->case_count; i++)
        cost.planned += plan->cases[i].role == CASE_MEASURED ? plan->rounds : 0;
    for (size_t i = 0; opened && i < plan->case_count; i++) {
        const Iolab__Assessment *one = opened->cases[i];
        unsigned times = plan->cases[i].role == CASE_SETUP ? 1 : plan->rounds;

        if (dispatch->scheduler.lanes[machine].checks[i].status != TRIAL_OK ||
            plan->cases[i].role == CASE_IDLE)
            continue;
        cost.trials += plan->cases[i].role == CASE_SETUP ? 0 : times;
        cost.time += one->has_time_limit ? (double)one->time_limit * times : 0;
        cost.create_bytes += (double)one->create_bytes * times;
        cost.create_bytes += (double)one->create_once_bytes;
        cost.read_bytes += (double)one->read_bytes * times;
        cost.write_bytes += (double)one->write_bytes * times;
        cost.has_untimed |= !one->has_time_limit;
        for (size_t job = 0; job < plan->cases[i].job_count; job++)
            cost.has_time_based |= plan_job_value(&plan->cases[i].jobs[job], "time_based") != NULL;
    }
    /* The fullest target speaks for the machine. */
    for (size_t i = 0; opened && i < opened->n_uses; i++) {
        double need = (double)opened->uses[i]->need_bytes;
        double available = (double)opened->uses[i]->free_bytes;

        if (available > 0 && need * cost.free_space >= cost.space * available) {
            cost.space = need;
            cost.free_space = available;
        }
    }
    return cost;
}

bool forecast_is_complete(const struct dispatch *dispatch)
{
    for (size_t machine = 0; machine < dispatch->names.count; machine++) {
        if (!forecast_cost(dispatch, machine).trials)
            return false;
        for (size_t i = 0; i < dispatch->setup.plan->case_count; i++)
            if (dispatch->scheduler.lanes[machine].checks[i].status != TRIAL_OK &&
                dispatch->scheduler.lanes[machine].checks[i].status != TRIAL_UNSUPPORTED)
                return false;
    }
    return true;
}
