/* The scheduler, driven by machines that do as they are told. */
#include "tests/unit/unit.h"

#include "common/text.h"
#include "controller/run/scheduler.h"

#define MOST_CASES 4

struct bench {
    struct plan_case cases[MOST_CASES];
    struct plan plan;
    struct scheduler scheduler;
    size_t planned, skipped[TRIAL_STATUSES];
};

static void on_planned(void *bench, const struct slot *slots, size_t count)
{
    (void)slots;
    ((struct bench *)bench)->planned += count;
}

static void on_skipped(void *bench, size_t machine, const struct slot *slot, struct ending why)
{
    (void)machine, (void)slot;
    ((struct bench *)bench)->skipped[why.status]++;
}

static void join(struct bench *bench, size_t machine, const struct ending *checks)
{
    scheduler_join(&bench->scheduler, machine, checks ? checks : (struct ending[MOST_CASES]){0});
    scheduler_release(&bench->scheduler, machine);
}

/* `chains` has a digit for each case: the place of the first that it shares files with. */
static void begin(struct bench *bench, const char *chains, unsigned rounds, enum schedule schedule,
                  size_t machines, uint64_t seed)
{
    *bench =
        (struct bench){.plan = {.rounds = rounds, .schedule = schedule, .cases = bench->cases}};
    for (uint32_t i = 0; chains[i]; i++, bench->plan.case_count++) {
        bench->cases[i].chain = (uint32_t)(chains[i] - '0');
        bench->cases[i].follows = bench->cases[i].chain < i;
        for (uint32_t earlier = 0; earlier < i; earlier++)
            bench->cases[earlier].leads |= chains[earlier] == chains[i];
    }
    scheduler_init(&bench->scheduler, &bench->plan, seed, machines,
                   (struct scheduler_listener){on_planned, on_skipped, bench});
    while (rounds--)
        scheduler_plan_rounds(&bench->scheduler, 1, NULL, NULL);
    for (size_t machine = 0; machine < machines; machine++)
        join(bench, machine, NULL);
}

/* Hands out all that it can. Each trial is its machine's letter and its case: "a0 b0"; or "done".
 */
static void expect(struct bench *bench, const char *trials)
{
    struct text given = {0};
    enum next next;
    size_t machine;

    while ((next = scheduler_next(&bench->scheduler, &machine)) == NEXT_TRIAL)
        text_printf(&given, "%s%c%u", given.length ? " " : "", (int)('a' + machine),
                    scheduler_in_hand(&bench->scheduler, machine).case_index);
    assert_string_equal(next == NEXT_DONE ? "done" : text_string(&given), trials);
    text_free(&given);
}

static void end(struct bench *bench, size_t machine, enum trial_status status)
{
    scheduler_finish(&bench->scheduler, machine, status);
    scheduler_release(&bench->scheduler, machine);
}

static void finish(struct bench *bench, bool is_complete)
{
    expect(bench, "done");
    scheduler_abandon(&bench->scheduler, (struct ending){TRIAL_CANCELLED, "stopped"});
    assert_int_equal(bench->scheduler.tally[TRIAL_PENDING], 0);
    assert_int_equal(scheduler_is_complete(&bench->scheduler), is_complete);
    scheduler_free(&bench->scheduler);
}

TEST(each_round_has_every_case_once_with_chains_whole_and_no_case_favoured)
{
    struct bench bench;
    size_t firsts[MOST_CASES] = {0};

    begin(&bench, "0103", 3000, SCHEDULE_TOGETHER, 1, 7);
    assert_int_equal(bench.planned, 4 * 3000);
    for (uint32_t round = 1; round <= 3000; round++) {
        const struct slot *slots = bench.scheduler.slots + (size_t)4 * (round - 1);
        unsigned seen = 0;

        for (size_t i = 0; i < 4; i++) {
            seen |= 1u << slots[i].case_index;
            assert_int_equal(slots[i].round, round);
            assert_int_equal(slots[i].case_index == 2, i && slots[i - 1].case_index == 0);
        }
        assert_int_equal(seen, 0xf);
        firsts[slots->case_index]++;
    }
    assert_near(firsts[0], 1000, 100);
    assert_near(firsts[1], 1000, 100);
    scheduler_free(&bench.scheduler);
}

TEST(the_order_follows_from_the_seed)
{
    struct bench one, same, other;

    begin(&one, "0123", 20, SCHEDULE_TOGETHER, 1, 1);
    begin(&same, "0123", 20, SCHEDULE_SERIAL, 3, 1);
    begin(&other, "0123", 20, SCHEDULE_TOGETHER, 1, 2);
    assert_memory_equal(one.scheduler.slots, same.scheduler.slots, 80 * sizeof(struct slot));
    assert_memory_not_equal(one.scheduler.slots, other.scheduler.slots, 80 * sizeof(struct slot));
    scheduler_free(&one.scheduler);
    scheduler_free(&same.scheduler);
    scheduler_free(&other.scheduler);
}

TEST(machines_that_run_together_wait_for_the_slowest)
{
    struct bench bench;

    begin(&bench, "01", 1, SCHEDULE_TOGETHER, 2, 1);
    expect(&bench, "a0 b0");
    end(&bench, 0, TRIAL_OK);
    expect(&bench, "");
    end(&bench, 1, TRIAL_OK);
    expect(&bench, "a1 b1");
    end(&bench, 0, TRIAL_OK);
    end(&bench, 1, TRIAL_OK);
    finish(&bench, true);
}

TEST(serial_machines_take_turns_at_each_trial)
{
    static const char *const order[] = {"a0", "b0", "a1", "b1"};
    struct bench bench;

    begin(&bench, "01", 1, SCHEDULE_SERIAL, 2, 1);
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        expect(&bench, order[i]);
        expect(&bench, "");
        end(&bench, i % 2, TRIAL_OK);
    }
    finish(&bench, true);
}

TEST(an_independent_machine_goes_on_alone_and_makes_up_what_it_missed)
{
    struct bench bench;

    begin(&bench, "01", 1, SCHEDULE_INDEPENDENT, 2, 1);
    scheduler_lose(&bench.scheduler, 1, "unplugged");
    expect(&bench, "a0");
    end(&bench, 0, TRIAL_OK);
    expect(&bench, "a1");
    join(&bench, 1, NULL);
    expect(&bench, "b0");
    end(&bench, 0, TRIAL_OK);
    end(&bench, 1, TRIAL_OK);
    expect(&bench, "b1");
    end(&bench, 1, TRIAL_OK);
    finish(&bench, true);
}

TEST(a_machine_that_is_away_misses_a_trial_in_step_and_its_late_result_counts_once)
{
    struct bench bench;

    begin(&bench, "01", 1, SCHEDULE_TOGETHER, 2, 1);
    scheduler_lose(&bench.scheduler, 1, "unplugged");
    expect(&bench, "a0");
    assert_int_equal(bench.skipped[TRIAL_LOST], 1);
    join(&bench, 1, NULL);
    end(&bench, 0, TRIAL_OK);
    expect(&bench, "a1 b1");
    assert_true(scheduler_settle(&bench.scheduler, 1, (struct slot){0, 1}, TRIAL_OK));
    assert_false(scheduler_settle(&bench.scheduler, 1, (struct slot){0, 1}, TRIAL_FAILED));
    assert_false(scheduler_settle(&bench.scheduler, 1, (struct slot){0, 2}, TRIAL_OK));
    end(&bench, 0, TRIAL_OK);
    end(&bench, 1, TRIAL_OK);
    finish(&bench, true);
}

TEST(a_failure_cancels_the_rest_of_its_chain_and_no_more)
{
    struct bench bench;

    begin(&bench, "002", 1, SCHEDULE_TOGETHER, 1, 1);
    expect(&bench, "a0");
    end(&bench, 0, TRIAL_FAILED);
    expect(&bench, "a2");
    assert_int_equal(bench.skipped[TRIAL_CANCELLED], 1);
    end(&bench, 0, TRIAL_OK);
    finish(&bench, false);
}

TEST(an_unsupported_case_takes_its_chain_with_it_and_leaves_the_run_complete)
{
    struct bench bench;

    begin(&bench, "002", 1, SCHEDULE_TOGETHER, 1, 1);
    join(&bench, 0, (struct ending[MOST_CASES]){{TRIAL_UNSUPPORTED, "no such engine"}});
    expect(&bench, "a2");
    assert_int_equal(bench.skipped[TRIAL_UNSUPPORTED], 2);
    end(&bench, 0, TRIAL_OK);
    finish(&bench, true);
}

TEST(a_resume_repeats_a_finished_trial_only_for_the_files_that_a_later_one_needs)
{
    struct bench bench;

    begin(&bench, "011", 1, SCHEDULE_TOGETHER, 1, 1);
    scheduler_settle(&bench.scheduler, 0, (struct slot){0, 1}, TRIAL_OK);
    scheduler_settle(&bench.scheduler, 0, (struct slot){1, 1}, TRIAL_OK);
    expect(&bench, "a1");
    assert_false(scheduler_finish(&bench.scheduler, 0, TRIAL_OK));
    scheduler_release(&bench.scheduler, 0);
    expect(&bench, "a2");
    end(&bench, 0, TRIAL_OK);
    finish(&bench, true);
}

TEST(a_round_that_is_added_has_only_the_chains_that_are_wanted)
{
    struct bench bench;

    begin(&bench, "002", 0, SCHEDULE_TOGETHER, 1, 1);
    expect(&bench, "done");
    scheduler_plan_rounds(&bench.scheduler, 1, (bool[]){false, true, false}, NULL);
    assert_false(scheduler_has(&bench.scheduler, (struct slot){2, 1}));
    expect(&bench, "a0");
    end(&bench, 0, TRIAL_OK);
    expect(&bench, "a1");
    end(&bench, 0, TRIAL_OK);
    finish(&bench, true);
}

TEST(neighbours_run_back_to_back_with_either_first)
{
    struct bench bench;
    size_t ascending = 0;

    begin(&bench, "0123", 0, SCHEDULE_TOGETHER, 1, 1);
    for (int round = 0; round < 1000; round++)
        scheduler_plan_rounds(&bench.scheduler, 1, NULL, (uint32_t[]){1, 2, 1, 2});
    for (const struct slot *pair = bench.scheduler.slots; pair < bench.scheduler.slots + 4000;
         pair += 2) {
        assert_int_equal(pair[0].case_index ^ pair[1].case_index, 2);
        ascending += pair[0].case_index < pair[1].case_index;
    }
    assert_near(ascending, 1000, 100);
    scheduler_free(&bench.scheduler);
}

TEST(abandoning_accounts_for_every_trial_in_one_event_a_machine)
{
    struct bench bench;

    begin(&bench, "01", 500, SCHEDULE_INDEPENDENT, 2, 1);
    scheduler_lose(&bench.scheduler, 1, "unplugged");
    scheduler_abandon(&bench.scheduler, (struct ending){TRIAL_CANCELLED, "stopped"});
    assert_int_equal(bench.scheduler.tally[TRIAL_CANCELLED], 1000);
    assert_int_equal(bench.scheduler.tally[TRIAL_LOST], 1000);
    assert_int_equal(bench.skipped[TRIAL_CANCELLED] + bench.skipped[TRIAL_LOST], 2);
    finish(&bench, false);
}

RUN_TESTS(
    cmocka_unit_test(each_round_has_every_case_once_with_chains_whole_and_no_case_favoured),
    cmocka_unit_test(the_order_follows_from_the_seed),
    cmocka_unit_test(machines_that_run_together_wait_for_the_slowest),
    cmocka_unit_test(serial_machines_take_turns_at_each_trial),
    cmocka_unit_test(an_independent_machine_goes_on_alone_and_makes_up_what_it_missed),
    cmocka_unit_test(a_machine_that_is_away_misses_a_trial_in_step_and_its_late_result_counts_once),
    cmocka_unit_test(a_failure_cancels_the_rest_of_its_chain_and_no_more),
    cmocka_unit_test(an_unsupported_case_takes_its_chain_with_it_and_leaves_the_run_complete),
    cmocka_unit_test(a_resume_repeats_a_finished_trial_only_for_the_files_that_a_later_one_needs),
    cmocka_unit_test(a_round_that_is_added_has_only_the_chains_that_are_wanted),
    cmocka_unit_test(neighbours_run_back_to_back_with_either_first),
    cmocka_unit_test(abandoning_accounts_for_every_trial_in_one_event_a_machine))
