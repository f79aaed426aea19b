/* A direct convolution, with the output channels in a vector's lanes. Channels lie side by side, so
 * each row of a filter reads one run of the input, and nothing is copied into columns. Pooling
 * comes before tanh, which rises, so only a quarter of the sums need it. */
#include "backend/cpu/kernels/convolution.h"

#include "backend/cpu/vector/functions.h"

enum { WINDOWS_AT_ONCE = 3, COLUMNS = 2 * WINDOWS_AT_ONCE };
enum { MOST_VECTORS = LANES == 16 ? 4 : 2 }; /* of channels, with six positions in registers */
enum { GROUP = MOST_VECTORS * LANES };

typedef struct {
    Convolution c;
    int padded; /* output channels, in whole vectors */

    /* For each GROUP of channels: the biases, then the weights by row, column and input. */
    float *filters;
    int *corners; /* of each window's upper two positions */

    float *sums;   /* one part's: [2, COLUMNS, padded] */
    float *pooled; /* and [windows, outputs] */
    size_t bytes;
} Layout;

static Layout lay_out(const Op *op, int part) {
    const Convolution c = convolution_of(op);
    Layout l = {c, .padded = ROUND_UP(c.outputs, LANES)};
    Carver carver = {op->scratch, 0};
    l.filters = carve_words(&carver, (size_t)(c.side * c.side * c.inputs + 1) * (size_t)l.padded);
    l.corners = carve_words(&carver, 2 * (size_t)c.windows);
    for (int i = 0; i <= part; i++) {
        l.sums = carve_words(&carver, (size_t)l.padded * 2 * COLUMNS);
        l.pooled = carve_words(&carver, (size_t)c.windows * (size_t)c.outputs);
    }
    l.bytes = carver.used;
    return l;
}

/* Those of one vector of output channels. */
static void pack_filters(const void *context, int vector, int thread) {
    const Op *op = context;
    const Layout l = lay_out(op, 0);
    const Convolution *c = &l.c;
    const int taps = c->side * c->side, depth = taps * c->inputs;
    const int begin = vector * LANES, first = begin / GROUP * GROUP;
    const size_t width = (size_t)MIN(GROUP, l.padded - first);
    float *to = l.filters + (size_t)first * (size_t)(depth + 1) + begin % GROUP;
    vec_store(to, vec_get_some(op->parameters[LINEAR_BIAS]->value, TYPE_F32, (size_t)begin,
                               c->outputs - begin));
    const float *weights = op->parameters[LINEAR_WEIGHT]->value + (size_t)begin * (size_t)depth;
    for (int at = 0, tap = 0, input = 0; at < depth; at += LANES) {
        Vec block[LANES];
        UNROLL for (int i = 0; i < LANES; i++) {
            block[i] = vec_get_some(weights, TYPE_F32, (size_t)i * (size_t)depth + (size_t)at,
                                    begin + i < c->outputs ? depth - at : 0);
        }
        vec_transpose(block);
        for (int i = 0; i < MIN(LANES, depth - at); i++) {
            vec_store(to + (size_t)(1 + tap * c->inputs + input) * width, block[i]);
            tap = tap + 1 < taps ? tap + 1 : 0;
            input += tap == 0;
        }
    }
}

/* Sums in registers: of some columns of positions, in one or both of the windows' rows. */
typedef Vec Tile[2][COLUMNS][MOST_VECTORS];

/* Adds one row of the input to the rows of sums from `first` to `last`. The second row of sums
 * meets it one row of the filter earlier than the first. */
INLINE void add_row(int first, int last, int columns, int vectors, const float *const *from,
                    size_t at, size_t run, const float *filters, Tile tile) {
    const float *ends[COLUMNS];
    UNROLL for (int column = 0; column < columns; column++) {
        ends[column] = opaque(from[column] + at + run);
    }
    for (ptrdiff_t left = -(ptrdiff_t)run; left < 0; left++, filters += vectors * LANES) {
        Vec weights[2][MOST_VECTORS];
        UNROLL for (int i = first * vectors; i < (last + 1) * vectors; i++) {
            const size_t back = (size_t)(i / vectors - first) * run * vectors * LANES;
            weights[i / vectors][i % vectors] = vec_load(filters - back + i % vectors * LANES);
        }
        UNROLL for (int column = 0; column < columns; column++) {
            const Vec x = vec_splat(ends[column][left]);
            UNROLL for (int i = first * vectors; i < (last + 1) * vectors; i++) {
                Vec *sum = &tile[i / vectors][column][i % vectors];
                *sum = vec_accumulate(x, weights[i / vectors][i % vectors], *sum);
            }
        }
    }
}

INLINE void sum_tile(int rows, int columns, int vectors, const Layout *l, const float *image,
                     const int *corners, const float *filters, float *sums) {
    Tile tile;
    const float *from[COLUMNS];
    UNROLL for (int i = 0; i < rows * columns; i++) {
        from[i % columns] = image + corners[i % columns];
        UNROLL for (int v = 0; v < vectors; v++) {
            tile[i / columns][i % columns][v] = vec_load(filters + v * LANES);
        }
    }
    filters += vectors * LANES;
    const size_t side = (size_t)l->c.side, run = side * l->c.inputs, padded = (size_t)l->padded;
    const size_t stride = (size_t)l->c.width * l->c.inputs, step = run * vectors * LANES;
    add_row(0, 0, columns, vectors, from, 0, run, filters, tile);
    for (size_t y = 1; y < side; y++)
        add_row(0, rows - 1, columns, vectors, from, y * stride, run, filters + y * step, tile);
    if (rows == 2)
        add_row(1, 1, columns, vectors, from, side * stride, run, filters + (side - 1) * step,
                tile);
    UNROLL for (int i = 0; i < rows * columns; i++) {
        UNROLL for (int v = 0; v < vectors; v++) {
            vec_store(sums + (i / columns * COLUMNS + i % columns) * padded + v * LANES,
                      tile[i / columns][i % columns][v]);
        }
    }
}

/* With few channels, both rows fit in the registers, and each load then serves two products. */
INLINE void sum_group(int vectors, const Layout *l, const float *image, const int *corners,
                      int windows, const float *filters, float *sums) {
    if (windows < WINDOWS_AT_ONCE)
        for (int i = 0; i < 2 * windows; i += 2)
            sum_tile(2, 2, vectors, l, image, corners + i, filters, sums + i * l->padded);
    else if (2 * vectors <= MOST_VECTORS)
        sum_tile(2, COLUMNS, vectors, l, image, corners, filters, sums);
    else
        for (int row = 0; row < 2; row++)
            sum_tile(1, COLUMNS, vectors, l, image + position_offset(&l->c, 2 * row), corners,
                     filters, sums + row * COLUMNS * l->padded);
}

static void sum_windows(const Layout *l, const float *image, const int *corners, int windows) {
    const size_t steps = (size_t)l->c.side * l->c.side * l->c.inputs + 1;
    for (int first = 0; first < l->padded; first += GROUP) {
        UNROLL for (int vectors = 1; vectors <= MOST_VECTORS; vectors++) {
            if (vectors * LANES == MIN(GROUP, l->padded - first))
                sum_group(vectors, l, image, corners, windows, l->filters + first * steps,
                          l->sums + first);
        }
    }
}

/* Lanes past the last channel spill into the next window's place, which is written later. */
INLINE void pool_window(const float *sums, int padded, float *pooled, uint32_t *winners) {
    for (int j = 0; j < padded; j += LANES) {
        Vec largest = vec_load(sums + j);
        Bits winner = {0};
        UNROLL for (uint32_t position = 1; position < 4; position++) {
            const Vec sum = vec_load(sums + (position / 2 * COLUMNS + position % 2) * padded + j);
            const Bits wins = (Bits)(sum > largest);
            winner = (wins & position) | (~wins & winner);
            largest = vec_max(sum, largest);
        }
        vec_store(pooled + j, largest);
        if (winners)
            vec_store(winners + j, (Vec)winner);
    }
}

static void pool_image(const Layout *l, const float *image, uint32_t *winners) {
    for (int first = 0; first < l->c.windows; first += WINDOWS_AT_ONCE) {
        const int windows = MIN(WINDOWS_AT_ONCE, l->c.windows - first);
        sum_windows(l, image, l->corners + 2 * first, windows);
        for (int i = 0; i < windows; i++) {
            const int at = (first + i) * l->c.outputs;
            pool_window(l->sums + 2 * i * l->padded, l->padded, l->pooled + at,
                        winners ? winners + at : NULL);
        }
    }
}

/* Good to 2e-7. */
INLINE Vec vec_tanh(Vec x) {
    const Vec fall = vec_exp2(vec_abs(x) * (-2 * (float)M_LOG2E));
    return (Vec)((Bits)((1.0F - fall) / (1.0F + fall)) ^ ((Bits)x & 0x80000000U));
}

static void forward_images(const Op *op, int images, Range own, int part) {
    const Layout l = lay_out(op, part);
    const Tensor *in = op->in[0], *out = op->out[0];
    const int count = l.c.windows * l.c.outputs;
    for (int image = own.begin; image < own.end; image++) {
        pool_image(&l, (const float *)in->data + tensor_count(in, image),
                   op->backward ? winners_of(op, &l.c, image) : NULL);
        float *y = (float *)out->data + tensor_count(out, image);
        float *planes = out->tokens == 1 ? l.pooled : y;
        for (int i = 0; i < count; i += LANES)
            vec_set_some(planes, TYPE_F32, (size_t)i, count - i, vec_tanh(vec_load(l.pooled + i)));
        if (planes != y)
            swap_axes(planes, l.c.windows, l.c.outputs, y);
    }
}

static void convolution_forward(Backend *backend, const Op *op, int images) {
    const Layout l = lay_out(op, 0);
    for (int i = 0; i < 2 * l.c.windows; i++)
        l.corners[i] = window_corner(&l.c, i / 2) + position_offset(&l.c, i % 2);
    crew_for(cpu_of(backend)->parts, l.padded / LANES, pack_filters, op);
    team_share(backend, op, images, images, forward_images);
}

static OpMemory convolution_memory(const Backend *backend, const Op *op, int images) {
    const int parts = cpu_of(backend)->parts;
    const Layout layout = lay_out(op, parts - 1);
    if (!op->backward)
        return (OpMemory){.scratch = layout.bytes};
    const size_t backward = convolution_backward_scratch(op, parts);
    return (OpMemory){(size_t)images * winners_per_image(&layout.c) * WORD,
                      MAX(layout.bytes, backward)};
}

const Kernels convolution_kernels = {convolution_forward, convolution_backward, convolution_memory};
