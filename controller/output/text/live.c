#include "controller/output/text/live.h"

#include <math.h>
#include <string.h>

#include "common/units.h"
#include "controller/output/text/effects.h"
#include "controller/output/text/pen.h"

#define WIDEST 110
#define MOST_NOTICE_LINES 12
#define LONGEST_NAME 20
#define STATE_WIDTH 9
#define RATE_WIDTH 11
#define STALLS_WIDTH 11
#define INTERVAL_REACH 12
#define ANSWER_WIDTH 34

static const struct {
    const char *word, *style;
} states[LIVE_STATES] = {
    [LIVE_STALLED] = {"STALLED", RED},     [LIVE_LOST] = {"lost", RED},
    [LIVE_WRITING] = {"writing", YELLOW},  [LIVE_RUNNING] = {"running", GREEN},
    [LIVE_PREPARING] = {"preparing", DIM}, [LIVE_WAITING] = {"waiting", DIM},
    [LIVE_BOOTING] = {"booting", DIM},     [LIVE_CLEANING] = {"cleaning", DIM},
    [LIVE_DONE] = {"done", DIM},
};

void live_rates_add(struct live_rates *rates, double rate)
{
    if (rates->count == LIVE_RATES)
        memmove(rates->values, rates->values + 1, --rates->count * sizeof *rates->values);
    rates->values[rates->count++] = (float)rate;
}

/* From zero to the highest that it shows, with the latest on the right. */
static void put_sparkline(struct pen *pen, const struct live_rates *rates, size_t width)
{
    size_t first = rates->count - MIN(rates->count, width);
    struct text line = {0};
    double top = 0;

    for (size_t i = first; i < rates->count; i++)
        top = MAX(top, rates->values[i]);
    for (size_t i = first; i < rates->count; i++) {
        if (pen->screen.has_unicode)
            cell_bar(rates->values[i], 0, top * 7 / 6, &line); /* short of the line above */
        else
            text_append(&line, &"_.-=#"[top > 0 ? (size_t)(rates->values[i] / top * 4 + 0.5) : 0],
                        1);
    }
    pen_put(pen, CYAN, text_finish(&line, &pen->arena), width);
}

static size_t room_for_picture(const struct pen *pen, size_t spared)
{
    size_t room = pen->width - pen->used;

    return MIN(room > spared + 8 ? room - spared : MIN(room, 8), LIVE_RATES);
}

static void put_machine(struct pen *pen, const struct live_machine *machine)
{
    const char *figure = "";

    if (machine->state == LIVE_STALLED)
        figure =
            arena_printf(&pen->arena, "for %s", format_duration((double)machine->stalled_for).text);
    else if (machine->state == LIVE_WRITING)
        figure = arena_printf(&pen->arena, "%.0f%%",
                              100 * (double)machine->created / (double)machine->to_create);
    else if (machine->rate >= 0 && machine->state == LIVE_RUNNING)
        figure = spell_figure(machine->rate, UNIT_BYTES_PER_S, &pen->arena);
    pen_put(pen, BOLD, machine->name, pen->name_width);
    pen_put(pen, PLAIN, "", 2);
    pen_put(pen, states[machine->state].style, states[machine->state].word, STATE_WIDTH);
    pen_put(pen, machine->state == LIVE_STALLED ? RED : PLAIN,
            arena_printf(&pen->arena, "%*s  ",
                         RATE_WIDTH + (int)(strlen(figure) - cell_width(figure)), figure),
            RATE_WIDTH + 2);
    if (machine->state == LIVE_WRITING) {
        const char *amount = arena_printf(&pen->arena, "  of %s of files",
                                          format_bytes((double)machine->to_create).text);

        pen_put_bar(pen, YELLOW, (double)machine->created / (double)machine->to_create,
                    room_for_picture(pen, strlen(amount)));
        pen_put(pen, DIM, amount, 0);
    } else {
        put_sparkline(pen, machine->rates, room_for_picture(pen, STALLS_WIDTH));
        if (machine->stalls)
            pen_put(pen, RED,
                    arena_printf(&pen->arena, "  %llu stall%s", (unsigned long long)machine->stalls,
                                 plural(machine->stalls)),
                    0);
    }
    pen_end_line(pen);
}

/* "4 of 6 questions answered", or for a run of fixed length "12 of 64 trials". */
static const char *spell_progress(const struct live *live, struct arena *arena)
{
    const struct effects *effects = live->effects;

    if (!effects)
        return arena_printf(arena, "%zu of %zu trials", live->done, live->trials);
    if (!effects->questions)
        return arena_printf(arena, "%zu trial%s", live->done, plural(live->done));
    return arena_printf(arena, "%zu of %zu answered in %zu trials",
                        effects->questions - effects->open, effects->questions, live->done);
}

static void put_heading(struct pen *pen, const struct live *live)
{
    const char *count = spell_progress(live, &pen->arena);
    size_t words = strlen(count) + strlen("    at most 59 min 59 s left");

    pen_put(pen, PLAIN, count, 0);
    pen_put(pen, PLAIN, "", 2);
    if (pen->width > words + 4) {
        pen_put_bar(pen, GREEN, live->part_done, pen->width - words);
        pen_put(pen, PLAIN, "", 2);
    }
    pen_put(pen, PLAIN, live->outlook, 0);
    pen_end_line(pen);
}

/* The work that every machine with any has, which is empty if none has; or else NULL. */
static const char *common_work(const struct live *live)
{
    const char *work = "";

    for (size_t i = 0; i < live->count; i++) {
        if (!live->machines[i].work)
            continue;
        if (*work && strcmp(work, live->machines[i].work) != 0)
            return NULL;
        work = live->machines[i].work;
    }
    return work;
}

static uint64_t total_stalls(const struct live *live)
{
    uint64_t total = 0;

    for (size_t i = 0; i < live->count; i++)
        total += live->machines[i].stalls;
    return total;
}

double live_total_rate(const struct live *live)
{
    double total = 0;

    for (size_t i = 0; i < live->count; i++)
        if (live->machines[i].state == LIVE_RUNNING || live->machines[i].state == LIVE_STALLED)
            total += MAX(live->machines[i].rate, 0);
    return total;
}

static void put_fleet(struct pen *pen, const struct live *live)
{
    struct live_machine fleet = {.name = arena_printf(&pen->arena, "all %zu", live->count),
                                 .rate = live_total_rate(live),
                                 .state = LIVE_DONE,
                                 .rates = live->fleet_rates,
                                 .stalls = total_stalls(live)};

    for (size_t i = 0; i < live->count; i++) {
        enum live_state state = live->machines[i].state;

        fleet.created += live->machines[i].created;
        fleet.to_create += live->machines[i].to_create;
        if (state != LIVE_LOST)
            fleet.state = MIN(fleet.state, state == LIVE_STALLED ? LIVE_RUNNING : state);
    }
    fleet.state = fleet.rate > 0 ? LIVE_RUNNING : fleet.state;
    put_machine(pen, &fleet);
}

/* Marks the `room` machines that most need watching, and describes the rest. */
static const char *choose(const struct live *live, size_t room, bool *shown, struct arena *arena)
{
    struct text rest = {0};
    size_t left_out = live->count - MIN(room, live->count);

    for (enum live_state state = 0; state < LIVE_STATES; state++) {
        size_t hidden = 0;

        for (size_t i = 0; i < live->count; i++) {
            if (live->machines[i].state != state)
                continue;
            shown[i] = room > 0;
            hidden += !room;
            room -= room > 0;
        }
        if (hidden)
            text_join(&rest, ", ", arena_printf(arena, "%zu %s", hidden, states[state].word));
    }
    return arena_printf(arena, "and %zu more: %s", left_out, text_finish(&rest, arena));
}

static void put_machines(struct pen *pen, const struct live *live, bool with_work)
{
    bool *shown = arena_calloc(&pen->arena, live->count, sizeof *shown);
    size_t each = with_work ? 2 : 1, room = live->count;
    const char *rest;

    if (room * each > pen->lines_left) {
        put_fleet(pen, live);
        room = (MAX(pen->lines_left, 1) - 1) / each;
    }
    rest = choose(live, room, shown, &pen->arena);
    for (size_t i = 0; i < live->count; i++) {
        if (shown[i])
            put_machine(pen, &live->machines[i]);
        if (shown[i] && with_work) {
            pen_put(pen, PLAIN, "", 2);
            pen_put(pen, DIM, live->machines[i].work ? live->machines[i].work : "", 0);
            pen_end_line(pen);
        }
    }
    if (room < live->count) {
        pen_put(pen, DIM, rest, 0);
        pen_end_line(pen);
    }
}

/* On a scale from half to double, with a mark at 1. */
static void put_interval(struct pen *pen, const char *style, struct limits limits)
{
    struct text line = {0};

    for (int i = -INTERVAL_REACH; i <= INTERVAL_REACH; i++) {
        bool is_within = (i == INTERVAL_REACH || log2(limits.low) * INTERVAL_REACH <= i + 0.5) &&
                         (i == -INTERVAL_REACH || log2(limits.high) * INTERVAL_REACH >= i - 0.5) &&
                         !isnan(limits.low);

        if (pen->screen.has_unicode)
            text_printf(&line, "%s", is_within ? (i ? "━" : "╋") : (i ? " " : "│"));
        else
            text_printf(&line, "%s", is_within ? (i ? "=" : "+") : (i ? " " : "|"));
    }
    pen_put(pen, style, text_finish(&line, &pen->arena), 0);
}

static void put_effects(struct pen *pen, const struct live *live, struct ranking ranking)
{
    static const char *const styles[] = {[VERDICT_INCONCLUSIVE] = YELLOW,
                                         [VERDICT_SAME] = PLAIN,
                                         [VERDICT_BETTER] = GREEN,
                                         [VERDICT_WORSE] = RED};
    const char **names = arena_calloc(&pen->arena, ranking.count, sizeof *names);
    size_t width = 0;

    for (size_t i = 0; i < ranking.count; i++) {
        names[i] = effect_spell_subject(ranking.list[i], live->effects, &pen->arena);
        width = MIN(MAX(width, cell_width(names[i]) + 2), pen->width / 2);
    }
    for (size_t i = 0; i < ranking.count; i++) {
        const struct answer *answer = &ranking.list[i]->answer;

        pen_put(pen, PLAIN, names[i], width);
        if (pen->width > width + 2 * INTERVAL_REACH + ANSWER_WIDTH)
            put_interval(pen, styles[answer->verdict], answer->limits);
        pen_put(pen, styles[answer->verdict],
                arena_printf(&pen->arena, " %s",
                             effect_spell_answer(ranking.list[i], live->effects, &pen->arena)),
                0);
        pen_end_line(pen);
    }
    if (ranking.count)
        pen_end_line(pen);
}

struct lines {
    const char **list;
    size_t count;
};

/* The last `most` lines of the notices, which are broken between words. */
static struct lines wrap_notices(struct pen *pen, const struct live *live, size_t most)
{
    struct lines lines = {0};

    for (size_t i = live->notice_count - MIN(live->notice_count, most); i < live->notice_count;
         i++) {
        char *rest = arena_strdup(&pen->arena, live->notices[i]);
        struct text line = {0};

        for (const char *word; (word = strsep(&rest, " "));) {
            if (line.length && cell_width(line.data) + 1 + cell_width(word) > pen->width) {
                *ARENA_PUSH(&pen->arena, lines.list, lines.count) = text_finish(&line, &pen->arena);
                text_printf(&line, " ");
            }
            text_join(&line, " ", word);
        }
        *ARENA_PUSH(&pen->arena, lines.list, lines.count) = text_finish(&line, &pen->arena);
    }
    return lines.count > most ? (struct lines){lines.list + lines.count - most, most} : lines;
}

void live_frame(const struct live *live, struct screen screen, struct text *out)
{
    struct pen pen = {screen, out, .width = MIN(screen.columns - 1, WIDEST)};
    const char *work = common_work(live);
    struct lines notices = wrap_notices(&pen, live, MIN(screen.rows / 4, MOST_NOTICE_LINES));
    size_t kept = notices.count ? notices.count + 1 : 0;

    pen.lines_left = screen.rows - kept;
    pen.name_width = live->count > 1 ? strlen(arena_printf(&pen.arena, "all %zu", live->count)) : 1;
    for (size_t i = 0; i < live->count; i++)
        pen.name_width = MAX(pen.name_width, cell_width(live->machines[i].name));
    pen.name_width = MAX(MIN(pen.name_width, MIN(LONGEST_NAME, pen.width / 4)), 1);
    pen_put(&pen, BOLD, live->title, 0);
    pen_end_line(&pen);
    put_heading(&pen, live);
    if (work) {
        pen_put(&pen, DIM, work, 0);
        pen_end_line(&pen);
    }
    pen_end_line(&pen);
    if (live->effects)
        put_effects(&pen, live,
                    effects_rank(live->effects, live->question, pen.lines_left / 2, &pen.arena));
    put_machines(&pen, live, !work);
    pen.lines_left = kept;
    for (size_t i = 0; i < notices.count; i++) {
        pen_end_line(&pen);
        pen_put(&pen, DIM, notices.list[i], 0);
    }
    pen_end_line(&pen);
    arena_free(&pen.arena);
}

void live_line(const struct live *live, struct text *out)
{
    double created = 0, to_create = 0, rate = live_total_rate(live);
    uint64_t stalls = total_stalls(live);
    struct arena arena = {0};

    for (size_t i = 0; i < live->count; i++) {
        created += (double)live->machines[i].created;
        to_create += (double)live->machines[i].to_create;
    }
    text_printf(out, "%s%s%s%s", spell_progress(live, &arena),
                live->effects && live->effects->questions ? "" : " done",
                *live->outlook ? ", " : "", live->outlook);
    arena_free(&arena);
    if (rate > 0)
        text_printf(out, ", %s/s", format_bytes(rate).text);
    else if (created < to_create)
        text_printf(out, ", writing files (%.0f%% of %s)", 100 * created / to_create,
                    format_bytes(to_create).text);
    if (stalls)
        text_printf(out, ", %llu stall%s", (unsigned long long)stalls, plural(stalls));
}
