/* Small arithmetic that every layer needs. */
#ifndef PITH_BASE_NUMBERS_H
#define PITH_BASE_NUMBERS_H

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* These evaluate their arguments more than once. */
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CEIL_DIV(a, b) (((a) + (b)-1) / (b))
#define ROUND_UP(a, multiple) (CEIL_DIV(a, multiple) * (multiple))

#endif
