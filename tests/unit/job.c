/* The tables that both programs share: engines, operations and the rules of a valid job. */
#include "tests/unit/unit.h"

#include <string.h>

#include "agent/engines/engine.h"
#include "proto/bounds.h"
#include "proto/job_rules.h"

static Iolab__Job *small_job(struct arena *arena)
{
    Iolab__Job *job = wire_new(arena, &iolab__job__descriptor);

    job->name = job->file_stem = arena_strdup(arena, "j");
    job->rw = wire_new(arena, &iolab__pattern__descriptor);
    job->size = wire_new(arena, &iolab__amount__descriptor);
    WIRE_SET(job->size, bytes, 1 << 20);
    return job;
}

static int validate(Iolab__Job *job, struct error *err)
{
    Iolab__Case workload = IOLAB__CASE__INIT;

    workload.jobs = &job;
    workload.n_jobs = 1;
    return case_validate(&workload, err);
}

TEST(each_engine_has_traits_and_the_calls_that_they_imply)
{
    struct error err;

    for (unsigned i = 0; i < iolab__engine__descriptor.n_values; i++)
        assert_true(engine_traits_of((Iolab__Engine)i)->operations);
    for (const struct engine *const *engine = os_engines; *engine; engine++)
        assert_ptr_equal(engine_find((*engine)->kind, &err), *engine);
    assert_string_equal(engine_name(IOLAB__ENGINE__ENGINE_IO_URING).text, "io_uring");
}

TEST(each_operation_that_agents_do_has_the_protocols_number)
{
    assert_int_equal(iolab__direction__descriptor.n_values, DIRECTIONS);
    for (int i = 0; i < DIRECTIONS; i++)
        assert_string_equal(wire_enum_word(&iolab__direction__descriptor, i).text,
                            operations[i].name);
}

TEST(each_pattern_has_a_mix_that_adds_up)
{
    struct arena arena = {0};
    Iolab__Job *job = small_job(&arena);

    for (unsigned i = 0; i < iolab__pattern__kind__descriptor.n_values; i++) {
        unsigned sum = 0;

        job->rw->kind = (Iolab__Pattern__Kind)i;
        for (enum direction direction = 0; direction < DIRECTIONS; direction++)
            sum += job_percent(job, direction);
        assert_int_equal(sum, 100);
    }
    arena_free(&arena);
}

TEST(a_job_is_refused_for_an_option_out_of_bounds_or_for_options_that_conflict)
{
    struct arena arena = {0};
    Iolab__Job *job = small_job(&arena);
    struct error err;

    job->iodepth = MAX_IODEPTH;
    assert_int_equal(validate(job, &err), 0);
    job->iodepth++;
    assert_int_equal(validate(job, &err), -1);
    assert_non_null(strstr(err.text, "iodepth"));

    job = small_job(&arena);
    job->readonly = true;
    assert_int_equal(validate(job, &err), 0);
    job->rw->kind = IOLAB__PATTERN__KIND__RANDRW;
    assert_int_equal(validate(job, &err), -1);
    assert_int_equal(err.kind, ERROR_REFUSED);
    arena_free(&arena);
}

TEST(zones_that_pass_the_end_of_the_file_are_refused)
{
    struct arena arena = {0};
    Iolab__Job *job = small_job(&arena);
    Iolab__Split *zones = wire_new(&arena, &iolab__split__descriptor);
    struct error err;

    job->random_distribution = wire_new(&arena, &iolab__distribution__descriptor);
    job->random_distribution->zones = zones;
    WIRE_ADD(&arena, zones, read, &iolab__share__descriptor)->value = 30;
    WIRE_ADD(&arena, zones, read, &iolab__share__descriptor)->value = 70;
    assert_int_equal(validate(job, &err), 0);
    zones->read[1]->value++;
    assert_int_equal(validate(job, &err), -1);
    arena_free(&arena);
}

RUN_TESTS(
    cmocka_unit_test(zones_that_pass_the_end_of_the_file_are_refused),
    cmocka_unit_test(each_engine_has_traits_and_the_calls_that_they_imply),
    cmocka_unit_test(each_operation_that_agents_do_has_the_protocols_number),
    cmocka_unit_test(each_pattern_has_a_mix_that_adds_up),
    cmocka_unit_test(a_job_is_refused_for_an_option_out_of_bounds_or_for_options_that_conflict))
