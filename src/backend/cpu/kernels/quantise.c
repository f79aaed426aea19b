/* A few channels of a ViT are far larger than the rest, and would take all of a byte's range. So
 * inputs and weights are both multiplied by a Hadamard matrix, which spreads each channel over
 * MIXED and leaves their product as it was, but for a factor of MIXED.
 *
 * Without an instruction for it, bytes are multiplied in pairs into 16 bits, which saturate, and
 * those are added with wrap-around. With NARROW_SUMS the scales therefore keep two more bounds:
 *   - 255 times the weights of a pair, of either sign, fits in 16 bits;
 *   - the inputs and the weights that meet in one narrow sum each have a norm of at most 181, so by
 *     Cauchy and Schwarz the sum fits too, whatever it wrapped through on the way. */
#include "backend/cpu/kernels/quantise.h"

enum { MIXED = 8, LINE_VECTORS = LINE / LANES };

/* The elements of a row that become one line of bytes. */
typedef struct {
    Vec vectors[LINE_VECTORS];
} Line;

INLINE Line mixed_line(const void *row, ElementType type, int column, int left) {
    Line line;
    Vec *v = line.vectors;
    UNROLL for (int i = 0; i < LINE_VECTORS; i++) {
        v[i] = vec_get_some(row, type, (size_t)column + (size_t)i * LANES, left - i * LANES);
    }
    UNROLL for (int distance = LINE / MIXED; distance < LINE; distance *= 2) {
        const int apart = distance / LANES;
        const Bits flips = (Bits)((vec_lane_numbers() & (uint32_t)distance) != 0) << 31;
        UNROLL for (int i = 0; i < LINE_VECTORS; i++) {
            if (apart == 0) {
                v[i] = vec_fma(v[i], (Vec)((Bits)vec_splat(1) | flips), vec_swap(v[i], distance));
            } else if (!(i & apart)) {
                const Vec first = v[i], second = v[i + apart];
                v[i] = first + second;
                v[i + apart] = first - second;
            }
        }
    }
    return line;
}

/* The largest so far, lane by lane, of what the scale must bound. */
typedef struct {
    Vec element, pair, squared_norm;
    Vec spoilt; /* NaN once an element is not finite, which a maximum would forget */
} Extent;

INLINE void extend(Extent *extent, const Line *line, bool is_weight) {
    const Vec *v = line->vectors;
    UNROLL for (int i = 0; i < LINE_VECTORS; i++) {
        extent->element = vec_max(extent->element, vec_abs(v[i]));
    }
    UNROLL for (int i = 0; i < MAX(1, LINE_VECTORS / MIXED); i++) {
        extent->spoilt += v[i] * 0; /* mixing has brought every element here */
    }
#ifdef NARROW_SUMS
    enum { VECTORS = NARROW_STEPS * WORD / LANES };
    UNROLL for (int first = 0; first < LINE_VECTORS; first += VECTORS) {
        Vec squares = vec_splat(0);
        UNROLL for (int i = first; i < first + VECTORS; i++) {
            squares = vec_fma(v[i], v[i], squares);
            if (is_weight)
                extent->pair = vec_max(extent->pair, vec_abs(v[i] + vec_swap(v[i], 1)));
        }
        squares += vec_swap(squares, 1); /* a sum takes the same half of each word */
        extent->squared_norm = vec_max(extent->squared_norm, squares + vec_swap(squares, WORD));
    }
#endif
}

/* Rounding adds up to 1 to a pair, whose limit is 128, and up to 2 to the norm of 16 elements. */
INLINE float scale_for(Extent extent) {
    Vec scale = extent.element * (1.0F / 127);
#ifdef NARROW_SUMS
    scale = vec_max(scale, extent.pair * (1.0F / 127));
    scale = vec_max(scale, vec_sqrt(extent.squared_norm) * (1.0F / 179));
#endif
    const float least = 1e-15F; /* whose square is still a normal number */
    return vec_largest(vec_max(scale, vec_splat(least))) + vec_sum(extent.spoilt);
}

INLINE void store_line(uint8_t *to, const float *line, float inverse_scale, int offset) {
    const Vec round = vec_splat(0x1.8p23F + (float)offset); /* leaves an integer in the low bits */
    UNROLL for (int first = 0; first < LINE; first += 4 * LANES) {
        Bits words[4];
        UNROLL for (int i = 0; i < 4; i++) {
            words[i] =
                (Bits)vec_fma(vec_load(line + first + i * LANES), vec_splat(inverse_scale), round);
        }
        vec_store_low_bytes(to + first, words);
    }
}

INLINE Line line_of(Matrix from, ElementType type, int row, int column) {
    const void *at = matrix_at(from, row, 0);
    const int left = from.columns - column;
    return left >= LINE ? mixed_line(at, type, column, LINE)
                        : mixed_line(at, from.type, column, left);
}

/* Returns the row's scale. */
INLINE float mix_row(Matrix from, ElementType type, int row, float *mixed) {
    Extent extent = {0};
    for (int column = 0; column < from.columns; column += LINE) {
        const Line line = line_of(from, type, row, column);
        extend(&extent, &line, false);
        UNROLL for (int i = 0; i < LINE_VECTORS; i++) {
            vec_store(mixed + column + i * LANES, line.vectors[i]);
        }
    }
    return scale_for(extent);
}

/* A row is rounded one turn after it is mixed, by when its scale is ready, and meanwhile the next
 * comes from memory. */
INLINE void quantise_rows(Matrix from, ElementType type, Matrix to, float *scales, float *spare) {
    float *mixed[2] = {spare, spare + to.columns};
    for (int row = 0; row <= from.rows; row++) {
        const float inverse = row > 0 ? 1 / scales[row - 1] : 0;
        if (row < from.rows)
            scales[row] = mix_row(from, type, row, mixed[row % 2]);
        if (row == 0)
            continue;
        const char *next = matrix_at(from, MIN(row + 1, from.rows - 1), 0);
        uint8_t *bytes = matrix_at(to, row - 1, 0);
        for (int column = 0; column < from.columns; column += LINE) {
            UNROLL for (size_t i = 0; i < element_bytes(type); i++, next += LINE) {
                __builtin_prefetch(next);
            }
            store_line(bytes + column, mixed[(row - 1) % 2] + column, inverse, BYTE_OFFSET);
        }
    }
}

void quantise_inputs(Matrix from, Matrix to, float *scales, float *spare) {
    if (from.type == TYPE_BF16)
        quantise_rows(from, TYPE_BF16, to, scales, spare);
    else
        quantise_rows(from, TYPE_F32, to, scales, spare);
}

static Line weights_line(Matrix from, int row, int column) {
    return line_of(from, TYPE_F32, row, column);
}

static float weights_scale(Matrix from, int row) {
    Extent extent = {0};
    for (int column = 0; column < from.columns; column += LINE) {
        const Line line = weights_line(from, row, column);
        extend(&extent, &line, true);
    }
    return scale_for(extent);
}

/* Minus what inputs of zero, which are BYTE_OFFSET in every byte, sum to over these steps. */
static Vec offsets_of(Panels b, int column, Range steps) {
    const Vec zeros = (Vec)((Bits){0} + 0x01010101U * BYTE_OFFSET);
    Vec sums = vec_splat(0);
    for (int step = steps.begin; step < steps.end; step++)
        sums = vec_dot_bytes(zeros, vec_load(panels_at(b, step, column)), sums);
#ifdef NARROW_SUMS
    typedef uint16_t Halves __attribute__((vector_size(sizeof(Vec))));
    return (Vec)(-(Halves)sums);
#else
    return (Vec)(-(Bits)sums);
#endif
}

void quantise_weights(Matrix from, Panels to, ColumnScales scales, int column) {
    float row_scales[LANES] = {0};
    for (int row = 0; row < from.rows; row++)
        row_scales[row] = weights_scale(from, row);
    vec_store(scales.scales + column, vec_load(row_scales) / (float)MIXED);

    uint8_t bytes[LANES][LINE];
    for (int depth = 0; depth < from.columns; depth += LINE) {
        for (int row = 0; row < from.rows; row++) {
            const Line line = weights_line(from, row, depth);
            store_line(bytes[row], (const float *)&line, 1 / row_scales[row], 0);
        }
        pack_columns((Matrix){bytes, TYPE_U8, from.rows, LINE, LINE}, to, depth, column);
    }

    if (WIDE_OFFSET)
        vec_store(scales.offsets + column, offsets_of(to, column, (Range){0, to.steps}));
    const Panels starts = {to.starts, .steps = to.steps / NARROW_STEPS};
    for (int i = 0; to.starts && i < starts.steps; i++)
        vec_store(panels_at(starts, i, column),
                  offsets_of(to, column, (Range){i * NARROW_STEPS, (i + 1) * NARROW_STEPS}));
}
