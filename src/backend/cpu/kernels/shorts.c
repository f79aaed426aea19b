#include "backend/cpu/kernels/shorts.h"

#include <math.h>

static float unit_for(Matrix from) {
    Vec largest = vec_splat(1e-15F), total = vec_splat(0); /* a maximum would forget a NaN */
    for (int row = 0; row < from.rows; row++) {
        const float *at = matrix_at(from, row, 0);
        for (int j = 0; j < from.columns; j += WIDTH_MULTIPLE) {
            Vec own = vec_abs(vec_load(at + j)), sum = own;
            UNROLL for (int i = LANES; i < WIDTH_MULTIPLE; i += LANES) {
                own = vec_max(own, vec_abs(vec_load(at + j + i)));
                sum += vec_load(at + j + i);
            }
            largest = vec_max(largest, own);
            total += sum;
        }
    }
    const float limit = fminf(LARGEST_SHORT, sqrtf(0x1p31F / (float)from.columns) - 1);
    return vec_largest(largest) / limit + vec_sum(total) * 0;
}

/* Each word of `to` gets an element of `low` and one of `high`, which may lack the last row. */
static void pair_up(Matrix low, Matrix high, float unit, Matrix to) {
    const Vec factor = vec_splat(1 / unit);
    for (int row = 0; row < low.rows; row++) {
        const float *first = matrix_at(low, row, 0), *second = matrix_at(high, row, 0);
        float *words = matrix_at(to, row, 0);
        for (int j = 0; j < low.columns; j += LANES) {
            const int left = 2 * LANES <= WIDTH_MULTIPLE ? LANES : low.columns - j;
            const Vec lower = vec_get_some(first, TYPE_F32, (size_t)j, left);
            const Vec upper =
                row < high.rows ? vec_get_some(second, TYPE_F32, (size_t)j, left) : vec_splat(0);
            vec_store(words + j, vec_pair_shorts(lower, upper, factor));
        }
    }
}

float round_rows(Matrix from, Matrix to) {
    const float unit = unit_for(from);
    const int half = from.columns / 2;
    pair_up(matrix_columns(from, (Range){0, half}),
            matrix_columns(from, (Range){half, from.columns}), unit, to);
    return unit;
}

static Matrix every_other_row(Matrix from, int first) {
    return (Matrix){matrix_at(from, first, 0), from.type, (from.rows + 1 - first) / 2, from.columns,
                    2 * from.stride};
}

float round_transposed(Matrix from, Matrix spare, Matrix to) {
    const float unit = unit_for(from);
    pair_up(every_other_row(from, 0), every_other_row(from, 1), unit, spare);
    matrix_transpose(spare, to);
    return unit;
}
