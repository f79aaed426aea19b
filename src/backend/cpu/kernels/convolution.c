/* A direct convolution, with the output channels in a vector's lanes. Channels lie side by side, so
 * each row of a filter reads one run of the input, and nothing is copied into columns. Pooling
 * comes before tanh, which rises, so only a quarter of the sums need it. */
#include "backend/cpu/kernels/convolution.h"

#include "backend/cpu/vector/functions.h"

enum { WINDOWS_AT_ONCE = 3, POSITIONS_AT_ONCE = 4 * WINDOWS_AT_ONCE };
enum { MOST_VECTORS = LANES == 16 ? 4 : 2 }; /* of channels, with six positions in registers */
enum { GROUP = MOST_VECTORS * LANES };

typedef struct {
    Convolution c;
    int padded; /* output channels, in whole vectors */

    /* For each GROUP of channels: the biases, then the weights by row, column and input. */
    float *filters;
    int *corners; /* of each window's positions */

    float *sums;   /* one part's: [POSITIONS_AT_ONCE, padded] */
    float *pooled; /* and [windows, outputs] */
    size_t bytes;
} Layout;

static Layout lay_out(const Op *op, int part) {
    const Convolution c = convolution_of(op);
    Layout l = {c, .padded = ROUND_UP(c.outputs, LANES)};
    Carver carver = {op->scratch, 0};
    l.filters = carve_words(&carver, (size_t)(c.side * c.side * c.inputs + 1) * (size_t)l.padded);
    l.corners = carve_words(&carver, 4 * (size_t)c.windows);
    for (int i = 0; i <= part; i++) {
        l.sums = carve_words(&carver, POSITIONS_AT_ONCE * (size_t)l.padded);
        l.pooled = carve_words(&carver, (size_t)c.windows * (size_t)c.outputs);
    }
    l.bytes = carver.used;
    return l;
}

static void prepare(const Op *op, const Layout *l) {
    const Convolution *c = &l->c;
    const int taps = c->side * c->side, depth = taps * c->inputs;
    memset(l->filters, 0, (size_t)(depth + 1) * (size_t)l->padded * sizeof(float));
    const float *weight = op->parameters[LINEAR_WEIGHT]->value;
    for (int output = 0; output < c->outputs; output++) {
        const int first = output / GROUP * GROUP;
        const size_t width = (size_t)MIN(GROUP, l->padded - first);
        float *lane = l->filters + (size_t)first * (size_t)(depth + 1) + output % GROUP;
        lane[0] = op->parameters[LINEAR_BIAS]->value[output];
        for (int input = 0; input < c->inputs; input++)
            for (int tap = 0; tap < taps; tap++)
                lane[(size_t)(1 + tap * c->inputs + input) * width] = *weight++;
    }
    for (int i = 0; i < 4 * c->windows; i++)
        l->corners[i] = window_corner(c, i / 4) + position_offset(c, i % 4);
}

/* The sums of some positions, for one group of channels. */
INLINE void sum_tile(int positions, int vectors, const Layout *l, const float *image,
                     const int *corners, const float *filters, float *sums) {
    Vec tile[POSITIONS_AT_ONCE][MOST_VECTORS];
    const float *from[POSITIONS_AT_ONCE];
    UNROLL for (int p = 0; p < positions; p++) {
        from[p] = image + corners[p];
        UNROLL for (int v = 0; v < vectors; v++) {
            tile[p][v] = vec_load(filters + v * LANES);
        }
    }
    const size_t run = (size_t)l->c.side * l->c.inputs, stride = (size_t)l->c.width * l->c.inputs;
    for (size_t row = 0; row < (size_t)l->c.side * stride; row += stride)
        for (size_t at = row; at < row + run; at++) {
            Vec weights[MOST_VECTORS];
            filters += vectors * LANES;
            UNROLL for (int v = 0; v < vectors; v++) {
                weights[v] = vec_load(filters + v * LANES);
            }
            UNROLL for (int p = 0; p < positions; p++) {
                const Vec x = vec_splat(from[p][at]);
                UNROLL for (int v = 0; v < vectors; v++) {
                    tile[p][v] = vec_accumulate(x, weights[v], tile[p][v]);
                }
            }
        }
    const int padded = l->padded;
    UNROLL for (int p = 0; p < positions; p++) {
        UNROLL for (int v = 0; v < vectors; v++) {
            vec_store(sums + p * padded + v * LANES, tile[p][v]);
        }
    }
}

INLINE void sum_group(int vectors, const Layout *l, const float *image, const int *corners,
                      int windows, const float *filters, float *sums) {
    const int positions = 2 * vectors <= MOST_VECTORS ? POSITIONS_AT_ONCE : POSITIONS_AT_ONCE / 2;
    if (windows == WINDOWS_AT_ONCE)
        for (int p = 0; p < POSITIONS_AT_ONCE; p += positions)
            sum_tile(positions, vectors, l, image, corners + p, filters, sums + p * l->padded);
    else
        for (int p = 0; p < 4 * windows; p += 4)
            sum_tile(4, vectors, l, image, corners + p, filters, sums + p * l->padded);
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
            const Vec sum = vec_load(sums + position * padded + j);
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
        sum_windows(l, image, l->corners + 4 * first, windows);
        for (int i = 0; i < windows; i++) {
            const int at = (first + i) * l->c.outputs;
            pool_window(l->sums + 4 * i * l->padded, l->padded, l->pooled + at,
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
    const Layout layout = lay_out(op, 0);
    prepare(op, &layout);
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
