/* A run in progress, as a frame for a terminal or as one plain line. It knows nothing of links. */
#pragma once

#include "common/text.h"
#include "controller/model/effect.h"
#include "controller/output/text/console.h"

#define LIVE_RATES 64

/* Where not every machine fits, the earlier states are shown first. */
enum live_state {
    LIVE_STALLED,
    LIVE_LOST,
    LIVE_WRITING, /* its files */
    LIVE_RUNNING,
    LIVE_PREPARING,
    LIVE_WAITING,
    LIVE_BOOTING,
    LIVE_CLEANING,
    LIVE_DONE,
    LIVE_STATES,
};

struct live_rates {
    float values[LIVE_RATES]; /* bytes a second, oldest first */
    size_t count;
};

void live_rates_add(struct live_rates *rates, double rate);

struct live_machine {
    const char *name;
    enum live_state state;
    const char *work; /* its round and case; NULL between trials */
    double rate;
    const struct live_rates *rates;
    uint64_t created, to_create;
    uint64_t stalls, stalled_for;
};

struct live {
    const char *title;
    const struct live_machine *machines;
    size_t count;
    size_t done, trials;
    double part_done;    /* counting the trials in hand */
    const char *outlook; /* "about 2 min left", "stopping", or empty */
    const struct live_rates *fleet_rates;
    const char *const *notices; /* what the run has said of its machines, oldest first */
    size_t notice_count;
    const struct effects *effects; /* so far, if the run stops itself; otherwise NULL */
    const char *question;
};

/* Of the machines that are running. */
double live_total_rate(const struct live *live);

void live_frame(const struct live *live, struct screen screen, struct text *out);
void live_line(const struct live *live, struct text *out);
