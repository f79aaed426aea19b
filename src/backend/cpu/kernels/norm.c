/* The residual sum and LayerNorm, in one visit to each row. */
#include <math.h>

#include "backend/cpu/kernels/kernels.h"

enum { NORM_PARAMETERS = NORM_LAYER_SCALE + 1 };

typedef struct {
    float mean, inverse_deviation;
} Moments;

static int rows_of(const Op *op, int images) {
    return images * op->in[NORM_IN_STREAM]->tokens;
}

/* Each part sums the parameters' gradients over its own rows. */
static size_t partial_floats(const Op *op) {
    return NORM_PARAMETERS * (size_t)op->in[NORM_IN_STREAM]->width;
}

static OpMemory norm_memory(const Backend *backend, const Op *op, int images) {
    if (!op->backward)
        return (OpMemory){0};
    return (OpMemory){(size_t)rows_of(op, images) * sizeof(Moments),
                      (size_t)cpu_of(backend)->parts * partial_floats(op) * sizeof(float)};
}

/* The operation's slots as plain values, which stores through vectors cannot be taken to change. */
typedef struct {
    size_t width;
    bool has_branch;
    Tensor stream, branch, sum, normed;
    const float *weight, *bias, *layer_scale;
} Norm;

INLINE Norm norm_of(const Op *op) {
    const Tensor *branch = op->in[NORM_IN_BRANCH];
    const Parameter *layer_scale = op->parameters[NORM_LAYER_SCALE];
    return (Norm){
        .width = (size_t)op->in[NORM_IN_STREAM]->width,
        .has_branch = branch != NULL,
        .stream = *op->in[NORM_IN_STREAM],
        .branch = branch ? *branch : (Tensor){0},
        .sum = *op->out[NORM_OUT_SUM],
        .normed = *op->out[NORM_OUT_NORMED],
        .weight = op->parameters[NORM_WEIGHT]->value,
        .bias = op->parameters[NORM_BIAS]->value,
        .layer_scale = layer_scale ? layer_scale->value : NULL,
    };
}

INLINE Vec scaled(const Norm *norm, size_t j, Vec value) {
    return norm->layer_scale ? value * vec_load(norm->layer_scale + j) : value;
}

/* A row is summed in so many chains, which hides the wait for each addition. Column j is in chain
 * c. */
enum { CHAINS = WIDTH_MULTIPLE / LANES };

#define EACH_CHAIN(norm)                                                                           \
    for (size_t first = 0; first < (norm)->width; first += WIDTH_MULTIPLE)                         \
    UNROLL for (size_t c = 0, j = first; c < CHAINS; c++, j += LANES)

INLINE float mean_of(const Norm *norm, const Vec chains[CHAINS]) {
    Vec total = chains[0];
    UNROLL for (int c = 1; c < CHAINS; c++) {
        total += chains[c];
    }
    return vec_sum(total) / (float)norm->width;
}

INLINE void fetch(const void *array, ElementType type, size_t index) {
    if (array)
        __builtin_prefetch((const char *)array + index * element_bytes(type));
}

INLINE Moments forward_row(const Norm *norm, size_t at, float epsilon) {
    float *sum = (float *)norm->sum.data + at;
    Vec totals[CHAINS] = {0}, squares[CHAINS] = {0};
    EACH_CHAIN(norm) {
        Vec x = vec_get(norm->stream.data, TYPE_F32, at + j);
        if (norm->has_branch)
            x += scaled(norm, j, vec_get(norm->branch.data, norm->branch.type, at + j));
        vec_store(sum + j, x);
        totals[c] += x;
    }
    float mean = mean_of(norm, totals);
    EACH_CHAIN(norm) {
        if (c == 0) { /* the next row comes while this pass needs no memory */
            fetch(norm->stream.data, TYPE_F32, at + norm->width + j);
            fetch(norm->branch.data, norm->branch.type, at + norm->width + j);
        }
        Vec centred = vec_load(sum + j) - mean;
        squares[c] = vec_fma(centred, centred, squares[c]);
    }
    float inverse = 1 / sqrtf(mean_of(norm, squares) + epsilon);
    for (size_t j = 0; j < norm->width; j += LANES)
        vec_set(norm->normed.data, norm->normed.type, at + j,
                vec_fma((vec_load(sum + j) - mean) * inverse, vec_load(norm->weight + j),
                        vec_load(norm->bias + j)));
    return (Moments){mean, inverse};
}

static void forward_rows(const Op *op, int images, Range rows, int part) {
    const Norm norm = norm_of(op);
    for (int row = rows.begin; row < rows.end; row++) {
        Moments moments = forward_row(&norm, (size_t)row * norm.width, op->epsilon);
        if (op->backward)
            ((Moments *)op->saved)[row] = moments;
    }
}

static void norm_forward(Backend *backend, const Op *op, int images) {
    team_share(backend, op, images, rows_of(op, images), forward_rows);
}

INLINE void backward_row(const Norm *norm, size_t at, Moments moments, float *partial) {
    const float *sum = (float *)norm->sum.data + at;
    const size_t ahead = at + 2 * norm->width; /* each pass fetches the other's arrays */
    Vec total = vec_splat(0), along = vec_splat(0);
    for (size_t j = 0; j < norm->width; j += LANES) {
        Vec unit = (vec_load(sum + j) - moments.mean) * moments.inverse_deviation;
        Vec d_normed = vec_get(norm->normed.grad, norm->normed.type, at + j);
        vec_add_to(partial + NORM_WEIGHT * norm->width + j, d_normed * unit);
        vec_add_to(partial + NORM_BIAS * norm->width + j, d_normed);
        Vec d_unit = d_normed * vec_load(norm->weight + j);
        total += d_unit;
        fetch(norm->sum.grad, TYPE_F32, ahead + j);
        fetch(norm->stream.grad, TYPE_F32, ahead + j);
        fetch(norm->branch.grad, norm->branch.type, ahead + j);
        along = vec_fma(d_unit, unit, along);
    }
    float mean = vec_sum(total) / (float)norm->width;
    float mean_along = vec_sum(along) / (float)norm->width;
    for (size_t j = 0; j < norm->width; j += LANES) {
        Vec unit = (vec_load(sum + j) - moments.mean) * moments.inverse_deviation;
        Vec d_unit =
            vec_get(norm->normed.grad, norm->normed.type, at + j) * vec_load(norm->weight + j);
        Vec d_sum = (d_unit - mean - unit * mean_along) * moments.inverse_deviation;
        fetch(norm->sum.data, TYPE_F32, ahead + j);
        fetch(norm->normed.grad, norm->normed.type, ahead + j);
        if (norm->sum.has_grad)
            d_sum += vec_get(norm->sum.grad, TYPE_F32, at + j);
        if (norm->stream.has_grad)
            vec_set(norm->stream.grad, TYPE_F32, at + j, d_sum);
        if (norm->branch.has_grad)
            vec_set(norm->branch.grad, norm->branch.type, at + j, scaled(norm, j, d_sum));
        if (norm->has_branch && norm->layer_scale)
            vec_add_to(partial + NORM_LAYER_SCALE * norm->width + j,
                       d_sum * vec_get(norm->branch.data, norm->branch.type, at + j));
    }
}

static void backward_rows(const Op *op, int images, Range rows, int part) {
    const Norm norm = norm_of(op);
    const size_t floats = partial_floats(op);
    float *partial =
        memset((float *)op->scratch + (size_t)part * floats, 0, floats * sizeof(float));
    for (int row = rows.begin; row < rows.end; row++)
        backward_row(&norm, (size_t)row * norm.width, ((Moments *)op->saved)[row], partial);
}

static void norm_backward(Backend *backend, const Op *op, int images) {
    int parts = cpu_of(backend)->parts;
    size_t floats = partial_floats(op), width = floats / NORM_PARAMETERS;
    float *partials = op->scratch;
    team_share(backend, op, images, rows_of(op, images), backward_rows);
    for (size_t slot = 0; op->trains && slot < NORM_PARAMETERS; slot++)
        for (size_t part = 0; op->parameters[slot] && part < (size_t)parts; part++)
            for (size_t j = 0; j < width; j += LANES)
                vec_add_to(op->parameters[slot]->grad + j,
                           vec_load(partials + part * floats + slot * width + j));
}

const Kernels norm_kernels = {norm_forward, norm_backward, norm_memory};
