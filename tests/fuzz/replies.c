/* Any reply, in any state, leaves a controller sound, and what it then queues can be stored. */
#include "tests/fuzz/fuzz.h"

#include "controller/plan/design.h"
#include "controller/run/participants.h"
#include "controller/store/record.h"
#include "proto/wire.h"

static const enum member_state states[] = {MEMBER_CHECKING, MEMBER_PREPARING, MEMBER_RUNNING,
                                           MEMBER_CLOSING};
static const struct machine machine = {.name = "m", .address = "nowhere"};
static struct plan plan;
static struct run run = {.uuid = "r", .version = "", .lab = "lab"};
static struct store *store;

static void set_up(void)
{
    struct plan_flag size = {"size", "1m", false};
    struct error err;

    REQUIRE(!plan_load(&plan, &(struct plan_request){.flags = &size, .flag_count = 1}, &err) &&
                (store = store_open("replies.db", STORE_WRITE, &err)),
            err.text);
    design_describe(&plan, &run, &plan.arena);
}

static void on_trouble(void *context, const char *name, const char *text)
{
    (void)context, (void)name;
    REQUIRE(text_is_plain(text), text);
}

static void on_joined(void *context, size_t index, const char *loss)
{
    (void)context, (void)index, (void)loss;
}

/* The first event plans the one trial. If there are others, they go in a run of their own. */
static void store_events(struct events events)
{
    struct error err;

    REQUIRE(events.count == 1 || (!record_delete(store, (struct ids){&run.id, run.id > 0}, &err) &&
                                  !record_run(store, &run, events, &err)),
            err.text);
}

static void deliver(const uint8_t *data, size_t size, enum member_state state)
{
    struct link link = {
        .machine = &machine, .state = LINK_DOWN, .welcome = &(Iolab__Welcome)IOLAB__WELCOME__INIT};
    struct member member = {.link = &link, .state = state, .id = IOLAB__TRIAL_ID__INIT};
    struct participant participant = {0};
    struct dispatch dispatch = {
        .setup = {&plan, &(struct run){0}, .hooks = {.trouble = on_trouble, .joined = on_joined}},
        .members = {&member, 1, .under_way = true, .links = {.list = &link, .count = 1}},
        .participants = &participant,
        .trial_time = &(uint64_t){0},
        .names = {(const char *[]){"m"}, 1},
    };
    struct arena arena = {0};
    Iolab__Reply *reply = wire_unpack(&arena, &iolab__reply__descriptor, data, size);
    struct error err;

    member.id.run = (char[]){"r"};
    member.id.machine = (char[]){"m"};
    member.id.round = 1;
    dispatch.members.in_state[state] = 1;
    dispatch.members.handler = participants_handler(&dispatch);
    scheduler_init(&dispatch.scheduler, &plan, 0, 1, participants_listener(&dispatch));
    scheduler_plan_rounds(&dispatch.scheduler, 1, NULL, NULL);
    scheduler_join(&dispatch.scheduler, 0, &(struct ending){0});
    REQUIRE(!participants_recall(&dispatch, &err), err.text);
    if (reply) {
        wire_scrub(&reply->base);
        members_take_reply(&dispatch.members, 0, reply, &arena);
    }
    store_events(dispatch.journal.events);
    arena_free(&arena);
    arena_free(&participant.arena);
    arena_free(&dispatch.members.arena);
    arena_free(&dispatch.journal.arena);
    arena_free(&dispatch.arena);
    scheduler_free(&dispatch.scheduler);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!store)
        set_up();
    for (size_t i = 0; i < COUNT_OF(states); i++)
        deliver(data, size, states[i]);
    return 0;
}
