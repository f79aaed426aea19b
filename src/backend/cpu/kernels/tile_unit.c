/* The tile on a matrix unit. Registers 0 to 3 hold two by two squares of sums, 4 and 5 the upper
 * and lower rows of A, and 6 and 7 the left and right columns of B. */
#include "backend/cpu/kernels/blocking.h"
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

INLINE void prefetch_some(Meanwhile *meanwhile) {
    const size_t end = MIN(meanwhile->next_line + LINES_PER_STEP, meanwhile->line_count);
    for (size_t line = meanwhile->next_line; line < end; line++)
        __builtin_prefetch(meanwhile->lines[line], 0, 2);
    meanwhile->next_line = end;
}

INLINE void multiply_squares(ElementType type, Squares s, size_t steps, bool add,
                             Meanwhile *meanwhile) {
    if (add) {
        EACH_SQUARE(unit_load, s);
    } else {
        unit_zero(0);
        unit_zero(1);
        unit_zero(2);
        unit_zero(3);
    }
    for (size_t step = 0; step < steps; step++) {
        step_squares(type, s, step);
        if (!meanwhile)
            continue;
        prefetch_some(meanwhile);
        if (step > 0 && range_size(meanwhile->unfinished.rows) > 0)
            finish_rows(&meanwhile->unfinished, ROWS_PER_STEP);
    }
    EACH_SQUARE(unit_store, s);
}

void multiply_on_unit(Matrix a, Panels b, Matrix sums, bool add, Meanwhile *meanwhile) {
    const size_t steps = (size_t)CEIL_DIV(words_for(a.type, a.columns), UNIT_SIDE);
    Squares s = {.a_stride = a.stride * element_bytes(a.type), .sums_stride = sums.stride * WORD};
    for (int row = 0; row < a.rows; row += STRIP_ROWS)
        for (int column = 0; column < sums.columns; column += PANEL) {
            s.a = matrix_at(a, row, 0);
            s.panel = panels_at(b, 0, column);
            s.sums = matrix_at(sums, row, column);
            s.has_lower = row + UNIT_SIDE < a.rows;
            s.has_right = column + UNIT_SIDE < sums.columns;
            if (a.type == TYPE_BF16)
                multiply_squares(TYPE_BF16, s, steps, add, meanwhile);
            else
                multiply_squares(TYPE_U8, s, steps, add, meanwhile);
        }
}

#endif
