/* A failure is a status for the caller and a one-line message for the user. */
#ifndef PITH_BASE_ERROR_H
#define PITH_BASE_ERROR_H

#include "pith/status.h"

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

enum { ERROR_BYTES = 2048 };

/* Sets this thread's message. The arguments may include the current one. */
void error_set(const char *format, ...) PRINTF_LIKE(1);

/* `return FAIL(PITH_BAD_INPUT, "%s: the cause; the way out", path);` */
#define FAIL(status, ...) (error_set(__VA_ARGS__), (status))

#define FAIL_NO_MEMORY() FAIL(PITH_NO_MEMORY, "out of memory; close other programs")
#define FAIL_NO_MEMORY_FOR(file)                                                                   \
    FAIL(PITH_NO_MEMORY, "%s: out of memory; close other programs", file)

/* Returns from the enclosing function if `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        pith_status tried = (call);                                                                \
        if (tried != PITH_OK)                                                                      \
            return tried;                                                                          \
    } while (0)

#endif
