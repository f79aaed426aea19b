/* cmocka, and the assertions and scratch folder that most tests use. */
#ifndef PITH_TESTS_CHECK_H
#define PITH_TESTS_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

#define assert_ok(call) check_status(call, PITH_OK, "", __FILE__, __LINE__)

/* The call fails with `status`, and its message contains `text`. */
#define assert_fails(call, status, text) check_status(call, status, text, __FILE__, __LINE__)

#define assert_near(actual, expected, tolerance)                                                   \
    check_near(actual, expected, tolerance, __FILE__, __LINE__)

void check_status(pith_status actual, pith_status expected, const char *text, const char *file,
                  int line);
void check_near(double actual, double expected, double tolerance, const char *file, int line);

/* A path in this program's own temporary folder, with the folders above it made. Both the string
 * and the files last until the program ends. */
const char *scratch_path(const char *format, ...) PRINTF_LIKE(1);

#endif
