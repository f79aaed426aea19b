/* The little of cmocka that the back end's tests use, since a cross compiler comes without it.
 * The first failure ends the program. */
#ifndef PITH_TESTS_ARM_CMOCKA_H
#define PITH_TESTS_ARM_CMOCKA_H

#include <stdio.h>
#include <stdlib.h>

struct CMUnitTest {
    const char *name;
    void (*run)(void **state);
};

#define cmocka_unit_test(test)                                                                     \
    { #test, test }
#define print_message printf
#define print_error printf

#define _fail(file, line) (printf("\nfailed at %s:%d\n", file, line), exit(1))
#define fail_msg(...) (printf(__VA_ARGS__), _fail(__FILE__, __LINE__))
#define assert_true(condition) ((condition) ? (void)0 : fail_msg("not %s", #condition))
#define assert_false(condition) assert_true(!(condition))
#define assert_non_null assert_true
#define assert_int_equal(a, b) assert_true((a) == (b))
#define assert_int_not_equal(a, b) assert_true((a) != (b))

static inline int run_each_test(const struct CMUnitTest *tests, size_t count,
                                int (*tear_down)(void **)) {
    for (size_t i = 0; i < count; i++) {
        tests[i].run(NULL);
        printf("passed: %s\n", tests[i].name);
    }
    return tear_down ? tear_down(NULL) : 0;
}

#define cmocka_run_group_tests(tests, set_up, tear_down)                                           \
    run_each_test(tests, sizeof(tests) / sizeof *(tests), tear_down)

#endif
