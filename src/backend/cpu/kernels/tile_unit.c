/* multiply_block on a matrix unit. */
#include "backend/cpu/kernels/blocking.h"
#include "backend/cpu/kernels/squares.h"

#ifdef MATRIX_UNIT

INLINE void prefetch_some(Ahead *ahead) {
    const size_t end = MIN(ahead->next_line + LINES_PER_STEP, ahead->line_count);
    for (size_t line = ahead->next_line; line < end; line++)
        __builtin_prefetch(ahead->lines[line], 0, 2);
    ahead->next_line = end;
}

INLINE void multiply_squares(ElementType type, Squares s, size_t steps, bool add, Ahead *ahead) {
    start_squares(s, add);
    for (size_t step = 0; step < steps; step++) {
        step_squares(type, s, step);
        prefetch_some(ahead);
    }
    store_squares(s);
}

void multiply_on_unit(Matrix a, Panels b, Matrix sums, bool add, Ahead *ahead) {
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
                multiply_squares(TYPE_BF16, s, steps, add, ahead);
            else
                multiply_squares(TYPE_U8, s, steps, add, ahead);
        }
}

#endif
