/* Any reply, in any state, leaves a controller sound, and what it then queues can be stored. */
#include "tests/fuzz/fuzz.h"

#include "controller/fleet/member.h"
#include "controller/fleet/turns.h"
#include "controller/store/open.h"
#include "controller/store/record.h"
#include "proto/wire.h"

static const enum member_state states[] = {MEMBER_CHECKING, MEMBER_PREPARING, MEMBER_RUNNING,
                                           MEMBER_CLOSING};
static const struct machine machine = {.name = "m", .address = "nowhere"};
static const struct turn only_turn = {0, 1};
static struct plan plan;
static struct store *store;
static int64_t run_id;

/* Starts a run whose one trial is pending, in place of the last. */
static void renew_run(struct arena *arena)
{
    json_t *empty = json_object();
    struct run_record record = {"r",   "",    "lab",      &plan,         0,
                                empty, empty, &only_turn, &machine.name, 1};
    struct error err;

    REQUIRE(!record_delete(store, arena_printf(arena, "[%lld]", (long long)run_id), &err) &&
                (run_id = record_run(store, &record, &err)) > 0,
            err.text);
    json_decref(empty);
}

static void set_up(void)
{
    struct plan_flag size = {"size", "1m", false};
    struct error err;

    REQUIRE(!plan_load(&plan, &(struct plan_request){.flags = &size, .flag_count = 1}, &err) &&
                (store = store_open("replies.db", STORE_WRITE, &err)),
            err.text);
}

static void on_trouble(void *context, const char *name, const char *text)
{
    (void)context, (void)name;
    REQUIRE(text_is_plain(text), text);
}

static void on_joined(void *context, const struct member *member)
{
    (void)context, (void)member;
}

static void deliver(const uint8_t *data, size_t size, enum member_state state)
{
    struct link link = {.machine = &machine, .state = LINK_DOWN};
    struct member member = {.link = &link, .state = state, .id = IOLAB__TRIAL_ID__INIT};
    struct dispatch dispatch = {
        .setup = {&plan, &only_turn, .hooks = {.trouble = on_trouble, .joined = on_joined}},
        .members = &member,
        .count = 1,
        .turn_count = 1,
        .trial_time = &(uint64_t){0},
        .links = {.list = &link, .count = 1},
        .under_way = true,
    };
    struct arena arena = {0};
    Iolab__Reply *reply = wire_unpack(&arena, &iolab__reply__descriptor, data, size);
    struct error err;

    member.id.run = (char[]){"r"};
    member.id.machine = (char[]){"m"};
    member.id.round = 1;
    dispatch.in_state[state] = 1;
    turns_begin(&dispatch);
    if (reply) {
        wire_scrub(&reply->base);
        member_reply(&dispatch, 0, reply, &arena);
    }
    if (dispatch.unstored.count) {
        renew_run(&arena);
        REQUIRE(!record_outcomes(store, run_id, dispatch.unstored.outcomes, dispatch.unstored.count,
                                 &err),
                err.text);
    }
    arena_free(&arena);
    arena_free(&member.arena);
    arena_free(&dispatch.unstored.arena);
    arena_free(&dispatch.arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!store)
        set_up();
    for (size_t i = 0; i < COUNT_OF(states); i++)
        deliver(data, size, states[i]);
    return 0;
}
