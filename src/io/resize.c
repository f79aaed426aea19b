/* Two passes of weighted sums in fixed point, each rounded to bytes, as Pillow defines them.
 *
 * Summing whole rows vectorises well, and summing neighbours within a row does not. So the pass
 * across transposes a strip of rows, which makes each column of pixels a run of bytes, and both
 * passes share one kernel. */
#include "io/resize.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"

#if defined(__x86_64__) && defined(__GLIBC__)
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif
#define INLINED static inline __attribute__((always_inline))

enum {
    TILE = 16,
    STRIP_ROWS = 2 * TILE,
    RUN = 3 * STRIP_ROWS, /* the bytes of one column of a strip */
};

double keys_cubic(double x, double a) {
    x = fabs(x);
    if (x < 1)
        return ((a + 2) * x - (a + 3)) * x * x + 1;
    return x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0;
}

static double filter_at(Filter filter, double x) {
    return filter == FILTER_BILINEAR ? fmax(1 - fabs(x), 0) : keys_cubic(x, -0.5);
}

/* `stretch` widens the filter when shrinking, which is the antialiasing. */
static void weigh(Filter filter, double centre, double stretch, double *real, Taps *taps) {
    const double step = 1 / stretch;
    double sum = 0;
    for (int i = 0; i < taps->count; i++) {
        real[i] = filter_at(filter, (taps->first + i - centre + 0.5) * step);
        sum += real[i];
    }
    for (int i = 0; i < taps->count; i++)
        taps->weights[i] =
            (int32_t)(real[i] / sum * (1 << RESIZE_FRACTION_BITS) + copysign(0.5, real[i]));
}

static pith_status plan_pass(Arena *arena, Filter filter, ResizeAxis axis, int extent,
                             ResizePass *pass) {
    const double scale = (double)(axis.to - axis.from) / (double)axis.size;
    const double stretch = fmax(scale, 1), reach = stretch * (filter == FILTER_BICUBIC ? 2 : 1);
    const size_t most_taps = 2 * (size_t)ceil(reach) + 1;
    double *real;
    int32_t *weights;
    TRY_NEW(arena, real, most_taps);
    TRY_NEW(arena, weights, most_taps * (size_t)axis.count);
    TRY_NEW(arena, pass->taps, axis.count);

    int lowest = extent, highest = 0;
    for (int i = 0; i < axis.count; i++) {
        double centre = axis.from + ((double)(axis.first + i) + 0.5) * scale;
        int first = MAX((int)(centre - reach + 0.5), 0);
        int end = MIN((int)(centre + reach + 0.5), extent);
        Taps *taps = &pass->taps[axis.reversed ? axis.count - 1 - i : i];
        *taps = (Taps){first, end - first, weights + (size_t)i * most_taps};
        weigh(filter, centre, stretch, real, taps);
        lowest = MIN(lowest, first);
        highest = MAX(highest, end);
    }
    *pass = (ResizePass){pass->taps, axis.count, (int)most_taps, lowest, highest - lowest};
    return PITH_OK;
}

/* The weighted sum of runs of `length` bytes, at most RUN, that lie `stride` apart. */
INLINED void blend(const uint8_t *in, size_t stride, const Taps *taps, int length, uint8_t *out) {
    int32_t sums[RUN];
#pragma omp simd
    for (int i = 0; i < length; i++)
        sums[i] = (1 << (RESIZE_FRACTION_BITS - 1)) + in[i] * taps->weights[0];
    for (int tap = 1; tap < taps->count; tap++) {
        const int32_t weight = taps->weights[tap];
        in += stride;
#pragma omp simd
        for (int i = 0; i < length; i++)
            sums[i] += in[i] * weight;
    }
#pragma omp simd
    for (int i = 0; i < length; i++) {
        int32_t value = sums[i] >> RESIZE_FRACTION_BITS;
        value = MAX(value, 0);
        out[i] = (uint8_t)MIN(value, 255);
    }
}

/* `in` is the pass's first input row. Output rows are `length` bytes, without padding. */
VECTORISED static void resize_down(const ResizePass *pass, const uint8_t *in, size_t stride,
                                   int length, uint8_t *out) {
    for (int y = 0; y < pass->outputs; y++, out += length) {
        const Taps *taps = &pass->taps[y];
        const uint8_t *row = in + (size_t)(taps->first - pass->first) * stride;
        if (length < RUN) {
            blend(row, stride, taps, length, out);
            continue;
        }
        for (int next = 0; next < length; next += RUN) {
            int at = MIN(next, length - RUN); /* the last run overlaps the one before */
            blend(row + at, stride, taps, RUN, out + at);
        }
    }
}

typedef uint8_t TileRow __attribute__((vector_size(TILE)));

/* Interleaving the upper half of the rows with the lower half, four times over, transposes. */
INLINED void transpose_tile(const uint8_t *in, size_t in_stride, uint8_t *out, size_t out_stride) {
    TileRow rows[5][TILE];
#pragma GCC unroll 16
    for (int i = 0; i < TILE; i++)
        memcpy(&rows[0][i], in + i * in_stride, TILE);
#pragma GCC unroll 4
    for (int round = 0; round < 4; round++)
#pragma GCC unroll 8
        for (int i = 0; i < TILE / 2; i++) {
            TileRow a = rows[round][i], b = rows[round][i + TILE / 2];
            rows[round + 1][2 * i] = __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4,
                                                             20, 5, 21, 6, 22, 7, 23);
            rows[round + 1][2 * i + 1] = __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27,
                                                                 12, 28, 13, 29, 14, 30, 15, 31);
        }
#pragma GCC unroll 16
    for (int i = 0; i < TILE; i++)
        memcpy(out + i * out_stride, &rows[4][i], TILE);
}

/* Of a matrix of bytes. The last tiles overlap those before them. */
VECTORISED static void transpose(const uint8_t *in, size_t in_stride, int rows, int columns,
                                 uint8_t *out, size_t out_stride) {
    if (rows < TILE || columns < TILE) {
        for (int y = 0; y < rows; y++)
            for (int x = 0; x < columns; x++)
                out[x * out_stride + y] = in[y * in_stride + x];
        return;
    }
    for (int top = 0; top < rows; top += TILE)
        for (int left = 0; left < columns; left += TILE) {
            int y = MIN(top, rows - TILE), x = MIN(left, columns - TILE);
            transpose_tile(in + y * in_stride + x, in_stride, out + x * out_stride + y, out_stride);
        }
}

/* `in` is the pass's first input column in the first of `rows` rows. */
static pith_status resize_across(Arena *arena, const ResizePass *pass, const uint8_t *in,
                                 size_t stride, int rows, uint8_t *out) {
    const int length = 3 * pass->outputs, height = MIN(rows, STRIP_ROWS);
    uint8_t *columns, *resized;
    TRY_NEW(arena, columns, (size_t)pass->inputs * RUN);
    TRY_NEW(arena, resized, (size_t)pass->outputs * RUN);
    for (int next = 0; next < rows; next += height) {
        size_t top = (size_t)MIN(next, rows - height);
        transpose(in + top * stride, stride, height, 3 * pass->inputs, columns, STRIP_ROWS);
        resize_down(pass, columns, RUN, RUN, resized);
        transpose(resized, STRIP_ROWS, length, height, out + top * (size_t)length, (size_t)length);
    }
    return PITH_OK;
}

pith_status resize_plan(Arena *arena, const Image *image, Filter filter, ResizeAxis rows,
                        ResizeAxis columns, ResizePlan *plan) {
    const int64_t rows_lost = image->height - rows.size, columns_lost = image->width - columns.size;
    plan->down_first = rows_lost > 0 && rows_lost > 2 * columns_lost; /* Pillow's rule */
    TRY(plan_pass(arena, filter, rows, image->height, &plan->down));
    return plan_pass(arena, filter, columns, image->width, &plan->across);
}

static pith_status resize(Arena *arena, const Image *image, const ResizePlan *plan,
                          uint8_t *pixels) {
    const ResizePass down = plan->down, across = plan->across;
    const size_t stride = image_bytes(1, image->width);
    const uint8_t *corner = image->pixels + (size_t)down.first * stride + 3 * (size_t)across.first;
    uint8_t *between;
    if (plan->down_first) {
        TRY_NEW(arena, between, image_bytes(down.outputs, across.inputs));
        resize_down(&down, corner, stride, 3 * across.inputs, between);
        return resize_across(arena, &across, between, image_bytes(1, across.inputs), down.outputs,
                             pixels);
    }
    TRY_NEW(arena, between, image_bytes(down.inputs, across.outputs));
    TRY(resize_across(arena, &across, corner, stride, down.inputs, between));
    resize_down(&down, between, image_bytes(1, across.outputs), 3 * across.outputs, pixels);
    return PITH_OK;
}

pith_status image_resize(const Image *image, Filter filter, ResizeAxis rows, ResizeAxis columns,
                         uint8_t *pixels) {
    Arena arena = {0};
    ResizePlan plan;
    pith_status status = resize_plan(&arena, image, filter, rows, columns, &plan);
    if (status == PITH_OK)
        status = resize(&arena, image, &plan, pixels);
    arena_free(&arena);
    return status;
}
