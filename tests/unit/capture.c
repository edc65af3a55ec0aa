/* Patterns that pick a figure out of a line: what they find, and what they must not take for one.
 */
#include "proto/capture.h"

#include <math.h>

#include "common/alloc.h"
#include "tests/unit/unit.h"

#define NO_MATCH (-1)
#define REFUSED (-2)

static const struct {
    const char *pattern, *line;
    double figure;
} readings[] = {
    {"took ([0-9.]+) s", "it took 1.25 s", 1.25},
    {"[0-9]+", "pages: 512", 512},
    {"(\\d+)\\s+\\w+/s", "17  pages/s", 17},
    {"rate=([\\d.e+-]+)$", "rate=1.5e-3", 0.0015},
    {"rate:(.*)", "rate:  42 ", 42},
    {"x (\\S+) (\\d+)", "x 0 9", 0},
    {"run-(\\d+)", "run-7", 7},
    {"^\\d+,(\\d+),", "12,345,678", 345},
    {"took (\\d+)", "It took 3. Then it ended.", 3},
    {"[]x[:upper:]](\\d{2})", "]12", 12},
    {"took (\\d+)", "gave 5", NO_MATCH},
    {"a(\\d)|b", "b", NO_MATCH},
    {"(\\d+) s", "took 1.25 s", REFUSED},
    {"took (\\d+)", "took 1.25 s", REFUSED},
    {"took ([0-9.]+)", "took 1.2e-5", REFUSED},
    {"(\\d+) s", "took 1e-5 s", REFUSED},
    {"(\\d+) ops", "1,234 ops", REFUSED},
    {"did (\\d+)", "did 1,234", REFUSED},
    {".*(\\d+) ops", "1234 ops", REFUSED},
    {"(\\d+) dB", "at -3 dB", REFUSED},
    {"at (\\S+)", "at -3", REFUSED},
    {"at (\\S+)", "at nan", REFUSED},
    {"at (\\S+)", "at 1e999", REFUSED},
    {"at (\\S+)", "at 12MB", REFUSED},
    {"at(\\d*)", "at", REFUSED},
};

#define UNEXPECTED(...) (print_error(__VA_ARGS__), _fail(__FILE__, __LINE__))

TEST(a_figure_is_one_whole_number_from_zero_up)
{
    for (size_t i = 0; i < COUNT_OF(readings); i++) {
        struct error err;
        regex_t compiled;
        double figure = 0;
        int status;

        assert_int_equal(capture_compile(&compiled, readings[i].pattern, &err), 0);
        status = capture_read(&compiled, readings[i].line, &figure, &err);
        figure = status > 0 ? figure : status ? REFUSED : NO_MATCH;
        regfree(&compiled);
        if (fabs(figure - readings[i].figure) > 1e-12)
            UNEXPECTED("'%s' made %g of '%s'", readings[i].pattern, figure, readings[i].line);
    }
}

TEST(a_pattern_that_is_malformed_or_would_grow_without_bound_is_refused)
{
    static const char *const patterns[] = {
        "(",
        "[a",
        "a{1",
        "\\",
        "(a)\\1",
        "(?:a)",
        "a{30000}",
        "a{,2000}",
        "((a{99}){99}){99}",
        "a++++++++++++++++++++++++",
        "((((((((((((a+)+)+)+)+)+)+)+)+)+)+)+)",
    };
    struct error err;
    regex_t compiled;

    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (!capture_compile(&compiled, patterns[i], &err))
            UNEXPECTED("'%s' was accepted", patterns[i]);
}

RUN_TESTS(cmocka_unit_test(a_figure_is_one_whole_number_from_zero_up),
          cmocka_unit_test(a_pattern_that_is_malformed_or_would_grow_without_bound_is_refused))
