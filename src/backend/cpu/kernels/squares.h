/* The tile on a matrix unit. Registers 0 to 3 hold two by two squares of sums, 4 and 5 the upper
 * and lower rows of A, and 6 and 7 the left and right columns of B. */
#ifndef PITH_BACKEND_CPU_SQUARES_H
#define PITH_BACKEND_CPU_SQUARES_H

#include "backend/cpu/kernels/tile.h"

#ifdef MATRIX_UNIT

typedef struct {
    const char *a;
    const float *panel;
    char *sums;
    size_t a_stride, sums_stride; /* in bytes */
    bool has_lower, has_right;
} Squares;

/* Loads or stores the sums. */
#define EACH_SQUARE(access, s)                                                                     \
    do {                                                                                           \
        char *lower = (s).sums + UNIT_SIDE * (s).sums_stride;                                      \
        access(0, (s).sums, (s).sums_stride);                                                      \
        if ((s).has_right)                                                                         \
            access(1, (s).sums + LINE, (s).sums_stride);                                           \
        if ((s).has_lower)                                                                         \
            access(2, lower, (s).sums_stride);                                                     \
        if ((s).has_lower && (s).has_right)                                                        \
            access(3, lower + LINE, (s).sums_stride);                                              \
    } while (0)

INLINE void step_squares(ElementType type, Squares s, size_t step) {
    const char *a = s.a + step * LINE;
    const float *b = s.panel + step * UNIT_SIDE * PANEL;
    unit_load(4, a, s.a_stride);
    unit_stream(6, b, PANEL * WORD);
    UNIT_DOT(type, 0, 4, 6);
    if (s.has_right) {
        unit_stream(7, b + UNIT_SIDE, PANEL * WORD);
        UNIT_DOT(type, 1, 4, 7);
    }
    if (s.has_lower) {
        unit_load(5, a + UNIT_SIDE * s.a_stride, s.a_stride);
        UNIT_DOT(type, 2, 5, 6);
    }
    if (s.has_lower && s.has_right)
        UNIT_DOT(type, 3, 5, 7);
}

INLINE void start_squares(Squares s, bool add) {
    if (add) {
        EACH_SQUARE(unit_load, s);
    } else {
        unit_zero(0);
        unit_zero(1);
        unit_zero(2);
        unit_zero(3);
    }
}

INLINE void store_squares(Squares s) {
    EACH_SQUARE(unit_store, s);
}

#endif
#endif
