#include "tests/unit/unit.h"

#include <string.h>

#include "common/clock.h"
#include "common/numbers.h"
#include "controller/plan/options.h"

#define REFUSED UINT64_MAX

static uint64_t size_of(const char *text)
{
    struct error err;
    uint64_t size;

    return read_size(&(struct number_reader){0}, text, &size, &err) ? REFUSED : size;
}

static uint64_t time_of(const char *text)
{
    struct error err;
    uint64_t ns;

    return read_time(&(struct number_reader){0}, text, SECOND, &ns, &err) ? REFUSED : ns;
}

TEST(every_size_suffix_is_binary_and_nothing_overflows)
{
    static const char *const four_kib[] = {"4096", "0x1000", "4k", "4KB", "4 KiB", "(2*2048)"};
    static const char *const bad[] = {
        "", "k", "-1", "4kk", "1,024", "0.3k", "(1/0)", "18446744073709551616", "16384p", "4 4"};

    for (size_t i = 0; i < COUNT_OF(four_kib); i++)
        assert_int_equal(size_of(four_kib[i]), 4096);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(size_of(bad[i]), REFUSED);
    assert_int_equal(size_of("1.5g"), UINT64_C(3) << 29);
    assert_int_equal(size_of("16t"), UINT64_C(1) << 44);
}

TEST(times_have_units)
{
    assert_int_equal(time_of("30"), 30 * SECOND);
    assert_int_equal(time_of("250ms"), 250 * MILLISECOND);
    assert_int_equal(time_of("2m"), 120 * SECOND);
    assert_int_equal(time_of("1d"), 86400 * SECOND);
    assert_int_equal(time_of("5k"), REFUSED);
}

/* An option at its default is not sent, so the agent's default must be the table's. */
TEST(each_default_in_the_table_is_the_protocols)
{
    static const Iolab__Job absent = IOLAB__JOB__INIT;

    for (const struct option *option = options; option < options + option_count; option++) {
        const ProtobufCFieldDescriptor *field =
            protobuf_c_message_descriptor_get_field_by_name(&iolab__job__descriptor, option->name);
        struct arena arena = {0};
        Iolab__Job sent = absent;
        struct value value;
        struct error err;
        const char *note;

        /* The controller itself obeys boot and boot_args, and puts param.* into the arguments. */
        assert_true(field || option->list || option->stands_for || option->traits & NO_SWEEP ||
                    words_contain("boot boot_args param.*", option->name));
        if (!field || !option->fallback || field->type == PROTOBUF_C_TYPE_MESSAGE)
            continue;
        assert_int_equal(value_read(option, option->fallback, &(struct machine_sizes){0}, &arena,
                                    &value, &note, &err),
                         0);
        option_encode(option, &value, &sent, &arena);
        assert_memory_equal((const char *)&sent + field->offset,
                            (const char *)&absent + field->offset,
                            field->type == PROTOBUF_C_TYPE_UINT64 ? 8 : 4);
        arena_free(&arena);
    }
}

TEST(each_field_of_a_job_is_an_option)
{
    for (unsigned i = 0; i < iolab__job__descriptor.n_fields; i++) {
        const char *name = iolab__job__descriptor.fields[i].name;

        assert_true(option_find(name) ||
                    iolab__job__descriptor.fields[i].descriptor == &iolab__entry__descriptor ||
                    !strcmp(name, "file_stem"));
    }
}

RUN_TESTS(cmocka_unit_test(every_size_suffix_is_binary_and_nothing_overflows),
          cmocka_unit_test(times_have_units),
          cmocka_unit_test(each_default_in_the_table_is_the_protocols),
          cmocka_unit_test(each_field_of_a_job_is_an_option))
