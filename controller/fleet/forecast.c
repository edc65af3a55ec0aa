#include "controller/fleet/forecast.h"

#include <stdio.h>

#include "controller/fleet/turns.h"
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
    double left = 0;

    for (size_t turn = member->next; turn < dispatch->turn_count; turn++) {
        size_t which = dispatch->setup.turns[turn].case_index;
        double time = (double)dispatch->trial_time[which];

        if (member->clearances[which].status != TRIAL_OK ||
            !turns_is_needed(dispatch, member, turn))
            continue;
        if (time == 0) {
            const Iolab__Assessment *checked = member->opened->cases[which];

            time = checked->has_time_limit ? (double)checked->time_limit : usual;
            forecast->at_most |= checked->has_time_limit && !checked->time_based;
        }
        forecast->known &= time > 0;
        if (turn == member->next && member->state == MEMBER_RUNNING)
            time = MAX(time - (double)member->progress.elapsed, 0);
        left += time;
    }
    return left;
}

struct forecast forecast_time_left(const struct dispatch *dispatch)
{
    double usual = usual_time(dispatch), total = 0;
    struct forecast forecast = {.known = true};

    for (size_t i = 0; i < dispatch->count; i++) {
        const struct member *member = &dispatch->members[i];
        double own =
            member->opened && !member->loss ? time_left_of(dispatch, member, usual, &forecast) : 0;

        total = dispatch->setup.plan->schedule == SCHEDULE_SERIAL ? total + own : MAX(total, own);
    }
    forecast.time = (uint64_t)MIN(total, (double)MAX_TIME);
    return forecast;
}

struct number_text forecast_spell(struct forecast forecast)
{
    uint64_t seconds = MAX((forecast.time + SECOND - 1) / SECOND, 1);
    const char *hedge = forecast.at_most ? "at most" : "about";
    struct number_text out;

    if (seconds < 120)
        snprintf(out.text, sizeof out.text, "%s %u s", hedge, (unsigned)seconds);
    else
        snprintf(out.text, sizeof out.text, "%s %.30s", hedge,
                 format_duration((double)forecast.time).text);
    return out;
}

struct cost forecast_cost(const struct dispatch *dispatch, const struct member *member)
{
    const struct plan *plan = dispatch->setup.plan;
    struct cost cost = {0};

    for (size_t i = 0; member->opened && i < plan->case_count; i++) {
        const Iolab__Assessment *one = member->opened->cases[i];

        if (member->clearances[i].status != TRIAL_OK)
            continue;
        cost.trials += plan->rounds;
        cost.time += one->has_time_limit ? (double)one->time_limit * plan->rounds : 0;
        cost.create_bytes += (double)one->create_bytes * plan->rounds;
        cost.create_bytes += (double)one->create_once_bytes;
        cost.read_bytes += (double)one->read_bytes * plan->rounds;
        cost.write_bytes += (double)one->write_bytes * plan->rounds;
        cost.has_untimed |= !one->has_time_limit;
        for (size_t job = 0; job < plan->cases[i].job_count; job++)
            cost.has_time_based |= plan_job_value(&plan->cases[i].jobs[job], "time_based") != NULL;
    }
    /* The fullest target speaks for the machine. */
    for (size_t i = 0; member->opened && i < member->opened->n_uses; i++) {
        double need = (double)member->opened->uses[i]->need_bytes;
        double available = (double)member->opened->uses[i]->free_bytes;

        if (available > 0 && need * cost.free_space >= cost.space * available) {
            cost.space = need;
            cost.free_space = available;
        }
    }
    return cost;
}

bool forecast_is_complete(const struct dispatch *dispatch)
{
    for (size_t m = 0; m < dispatch->count; m++) {
        const struct member *member = &dispatch->members[m];

        if (!forecast_cost(dispatch, member).trials)
            return false;
        for (size_t i = 0; i < dispatch->setup.plan->case_count; i++)
            if (member->clearances[i].status != TRIAL_OK &&
                member->clearances[i].status != TRIAL_UNSUPPORTED)
                return false;
    }
    return true;
}
