/* cmocka, with the headers that it needs before it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#undef fail /* the project has its own */

#define TEST(name) static void name(void **state __attribute__((unused)))
#define RUN_TESTS(...)                                    \
    int main(void)                                        \
    {                                                     \
        const struct CMUnitTest tests[] = {__VA_ARGS__};  \
        return cmocka_run_group_tests(tests, NULL, NULL); \
    }

/* cmocka 1.1 compares only floats. */
#define assert_near(value, expected, tolerance)                         \
    do {                                                                \
        double got_ = (double)(value), wanted_ = (double)(expected);    \
        if (!(__builtin_fabs(got_ - wanted_) <= (double)(tolerance))) { \
            print_error("%s is %g, not %g\n", #value, got_, wanted_);   \
            _fail(__FILE__, __LINE__);                                  \
        }                                                               \
    } while (0)
