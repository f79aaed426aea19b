/* The operations that make and move tokens. They are bound by memory, and small. */
#include "backend/cpu/kernels/kernels.h"

enum { LEVELS = 256 };

static void patches_forward(Backend *backend, const Op *op, int images) {
    const Tensor *in = op->in[0], out = *op->out[0];
    const int patch = op->patch, across = in->width / 3 / patch;
    const size_t stride = (size_t)in->width;
    float normalised[3][LEVELS];
    for (int channel = 0; channel < 3; channel++)
        for (int level = 0; level < LEVELS; level++)
            normalised[channel][level] =
                ((float)level / 255 - op->mean[channel]) / op->deviation[channel];
#pragma omp parallel for num_threads(cpu_of(backend)->parts)
    for (int row = 0; row < images * out.tokens; row++) {
        int image = row / out.tokens, index = row % out.tokens;
        const uint8_t *corner = (uint8_t *)in->data + tensor_count(in, image) +
                                index / across * patch * stride + index % across * patch * 3;
        size_t at = (size_t)row * (size_t)out.width;
        for (int channel = 0; channel < 3; channel++)
            for (int y = 0; y < patch; y++)
                for (int x = 0; x < patch; x++)
                    element_set(out.data, out.type, at++,
                                normalised[channel][corner[y * stride + 3 * x + channel]]);
    }
}

const Kernels patches_kernels = {.forward = patches_forward};

static void embed_forward(Backend *backend, const Op *op, int images) {
    const Tensor *in = op->in[0], *out = op->out[EMBED_OUT_STREAM];
    const size_t width = (size_t)out->width;
#pragma omp parallel for num_threads(cpu_of(backend)->parts)
    for (int row = 0; row < images * out->tokens; row++) {
        int image = row / out->tokens, token = row % out->tokens;
        const float *position = op->parameters[EMBED_POSITIONS]->value + token * width;
        for (size_t j = 0; j < width; j += LANES) {
            Vec value = token == 0 ? vec_load(op->parameters[EMBED_CLASS_TOKEN]->value + j)
                                   : vec_get(in->data, in->type, (row - image - 1) * width + j);
            vec_set(out->data, TYPE_F32, row * width + j, value + vec_load(position + j));
        }
    }
}

static void embed_token_backward(const Op *op, int image, int token) {
    const Tensor *in = op->in[0], *out = op->out[EMBED_OUT_STREAM];
    const Tensor *importance = op->out[EMBED_OUT_IMPORTANCE];
    const size_t width = (size_t)out->width, patch = image * (size_t)in->tokens + token - 1;
    const float *grad = (float *)out->grad + tensor_count(out, image) + token * width;
    Vec magnitude = vec_splat(0);
    for (size_t j = 0; j < width; j += LANES) {
        Vec value = vec_load(grad + j);
        magnitude += vec_abs(value);
        if (op->trains)
            vec_add_to(op->parameters[EMBED_POSITIONS]->grad + token * width + j, value);
        if (token == 0 && op->trains)
            vec_add_to(op->parameters[EMBED_CLASS_TOKEN]->grad + j, value);
        if (token > 0 && in->has_grad)
            vec_set(in->grad, in->type, patch * width + j, value);
    }
    if (token > 0 && importance)
        ((float *)importance->data)[patch] = vec_sum(magnitude) / (float)width;
}

static void embed_backward(Backend *backend, const Op *op, int images) {
#pragma omp parallel for num_threads(cpu_of(backend)->parts)
    for (int token = 0; token < op->out[EMBED_OUT_STREAM]->tokens; token++)
        for (int image = 0; image < images; image++)
            embed_token_backward(op, image, token);
}

const Kernels embed_kernels = {.forward = embed_forward, .backward = embed_backward};

/* The row of the input that a row of the output takes. */
static size_t gathered_row(const Op *op, int row) {
    const Tensor *index = op->in[GATHER_IN_INDEX];
    int tokens = op->out[0]->tokens;
    int token = index ? ((int32_t *)index->data)[row] : row % tokens;
    return (size_t)(row / tokens) * (size_t)op->in[GATHER_IN_ROWS]->tokens + (size_t)token;
}

static void gather_forward(Backend *backend, const Op *op, int images) {
    const Tensor *in = op->in[GATHER_IN_ROWS], *out = op->out[0];
    const size_t bytes = (size_t)in->width * element_bytes(in->type);
#pragma omp parallel for num_threads(cpu_of(backend)->parts)
    for (int row = 0; row < images * out->tokens; row++)
        memcpy((char *)out->data + row * bytes, (char *)in->data + gathered_row(op, row) * bytes,
               bytes);
}

static void gather_backward(Backend *backend, const Op *op, int images) {
    const Tensor *in = op->in[GATHER_IN_ROWS], *out = op->out[0];
    const size_t bytes = (size_t)in->width * element_bytes(in->type);
    if (out->tokens < in->tokens)
        memset(in->grad, 0, tensor_bytes(in, images));
#pragma omp parallel for num_threads(cpu_of(backend)->parts)
    for (int row = 0; row < images * out->tokens; row++)
        memcpy((char *)in->grad + gathered_row(op, row) * bytes, (char *)out->grad + row * bytes,
               bytes);
}

const Kernels gather_kernels = {.forward = gather_forward, .backward = gather_backward};
