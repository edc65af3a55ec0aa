#include "agent/worker/load/steady.h"

#include <math.h>

#include "common/clock.h"

void steady_init(struct steady *steady, const Iolab__Job *job, struct arena *arena)
{
    *steady = (struct steady){
        job, .size = (size_t)(job->steadystate_duration / job->steadystate_check_interval)};
    steady->window = arena_calloc(arena, steady->size, sizeof *steady->window);
}

static double judged(const struct steady *steady, struct rates rates)
{
    Iolab__Steadiness__Kind kind = steady->job->steadystate->kind;

    return kind == IOLAB__STEADINESS__KIND__IOPS || kind == IOLAB__STEADINESS__KIND__IOPS_SLOPE
               ? rates.iops
               : rates.bytes_per_s;
}

/* The furthest that a sample is from the mean; or the least-squares slope, for each second. */
static double criterion(const struct steady *steady)
{
    Iolab__Steadiness__Kind kind = steady->job->steadystate->kind;
    double furthest = 0, products = 0, squares = 0;

    for (size_t i = 0; i < steady->size; i++) {
        double off = judged(steady, steady->window[(steady->count + i) % steady->size]) -
                     judged(steady, steady->mean);
        double time = ((double)i - (double)(steady->size - 1) / 2) *
                      (double)steady->job->steadystate_check_interval / SECOND;

        furthest = fmax(furthest, fabs(off));
        products += time * off;
        squares += time * time;
    }
    return kind == IOLAB__STEADINESS__KIND__IOPS || kind == IOLAB__STEADINESS__KIND__BW
               ? furthest
               : fabs(products / squares);
}

/* A job that does nothing at all is hung, and not steady. */
bool steady_add(struct steady *steady, struct rates rates)
{
    const Iolab__Steadiness *wanted = steady->job->steadystate;

    steady->window[steady->count++ % steady->size] = rates;
    if (steady->count < steady->size)
        return false;
    steady->mean = (struct rates){0};
    for (size_t i = 0; i < steady->size; i++) {
        steady->mean.iops += steady->window[i].iops / (double)steady->size;
        steady->mean.bytes_per_s += steady->window[i].bytes_per_s / (double)steady->size;
    }
    return steady->mean.iops > 0 &&
           criterion(steady) <=
               wanted->limit * (wanted->is_percent ? judged(steady, steady->mean) / 100 : 1);
}
