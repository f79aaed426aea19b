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
    float epsilon;
    bool has_branch;
    bool is_kept; /* for the backward pass, so its outputs go to memory that no cache holds */
    Tensor stream, branch, sum, normed;
    const float *weight, *bias, *layer_scale;
} Norm;

INLINE Norm norm_of(const Op *op) {
    const Tensor *branch = op->in[NORM_IN_BRANCH];
    const Parameter *layer_scale = op->parameters[NORM_LAYER_SCALE];
    return (Norm){
        .width = (size_t)op->in[NORM_IN_STREAM]->width,
        .epsilon = op->epsilon,
        .is_kept = op->backward,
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

INLINE Vec scale_at(const Norm *norm, size_t j) {
    return norm->layer_scale ? vec_load(norm->layer_scale + j) : vec_splat(1);
}

/* Rows go abreast, which hides the wait for each addition of their sums. A row must round
 * the same alone, so no product is left for the compiler to fuse with a sum. */
enum { ABREAST = 4 };

/* Row r starts at `at`. */
#define EACH_ROW UNROLL for (size_t r = 0, at = first; r < rows; r++, at += norm->width)
#define EACH_COLUMN for (size_t j = 0; j < norm->width; j += LANES)

INLINE float mean_of(const Norm *norm, Vec sums) {
    return vec_sum(sums) / (float)norm->width;
}

INLINE void fetch(const void *array, ElementType type, size_t index) {
    if (array)
        __builtin_prefetch((const char *)array + index * element_bytes(type));
}

INLINE Vec unit_at(const Norm *norm, size_t index, Moments moments) {
    return (vec_get(norm->sum.data, TYPE_F32, index) - moments.mean) * moments.inverse_deviation;
}

INLINE void normalise(const Norm *norm, size_t first, size_t rows, Moments *moments) {
    const size_t ahead = rows * norm->width;
    float *sum = norm->sum.data;
    Vec totals[ABREAST] = {0}, squares[ABREAST] = {0};
    EACH_COLUMN EACH_ROW {
        Vec x = vec_get(norm->stream.data, TYPE_F32, at + j);
        if (norm->has_branch)
            x = vec_fma(vec_get(norm->branch.data, norm->branch.type, at + j), scale_at(norm, j),
                        x);
        vec_store(sum + at + j, x);
        totals[r] += x;
    }
    EACH_ROW moments[r].mean = mean_of(norm, totals[r]);
    EACH_COLUMN EACH_ROW {
        fetch(norm->stream.data, TYPE_F32, at + ahead + j); /* while this pass needs no memory */
        fetch(norm->branch.data, norm->branch.type, at + ahead + j);
        Vec centred = vec_load(sum + at + j) - moments[r].mean;
        squares[r] = vec_fma(centred, centred, squares[r]);
    }
    EACH_ROW moments[r].inverse_deviation = 1 / sqrtf(mean_of(norm, squares[r]) + norm->epsilon);
    EACH_COLUMN {
        const Vec weight = vec_load(norm->weight + j), bias = vec_load(norm->bias + j);
        EACH_ROW {
            if (norm->is_kept) {
                fetch(sum, TYPE_F32, at + ahead + j);
                fetch(norm->normed.data, norm->normed.type, at + ahead + j);
            }
            vec_set(norm->normed.data, norm->normed.type, at + j,
                    vec_fma(unit_at(norm, at + j, moments[r]), weight, bias));
        }
    }
}

static void forward_rows(const Op *op, int images, Range rows, int part) {
    const Norm norm = norm_of(op);
    for (int row = rows.begin, count; row < rows.end; row += count) {
        Moments moments[ABREAST];
        count = row + ABREAST <= rows.end ? ABREAST : 1;
        if (count == ABREAST)
            normalise(&norm, (size_t)row * norm.width, ABREAST, moments);
        else
            normalise(&norm, (size_t)row * norm.width, 1, moments);
        if (op->backward)
            memcpy((Moments *)op->saved + row, moments, (size_t)count * sizeof *moments);
    }
}

static void norm_forward(Backend *backend, const Op *op, int images) {
    team_share(backend, op, images, rows_of(op, images), forward_rows);
}

INLINE void backward_row(const Norm *norm, size_t at, Moments moments, float *partial) {
    const size_t ahead = at + 2 * norm->width; /* each pass fetches the other's arrays */
    Vec total = vec_splat(0), along = vec_splat(0);
    for (size_t j = 0; j < norm->width; j += LANES) {
        Vec unit = unit_at(norm, at + j, moments);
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
    float mean = mean_of(norm, total);
    float mean_along = mean_of(norm, along);
    for (size_t j = 0; j < norm->width; j += LANES) {
        Vec unit = unit_at(norm, at + j, moments);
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
            vec_set(norm->branch.grad, norm->branch.type, at + j, d_sum * scale_at(norm, j));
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
