/* The operations that make and move tokens. They are bound by memory, and small. */
#include "backend/cpu/kernels/kernels.h"

enum { LEVELS = 256 };

/* `levels` holds what each channel's bytes become, as elements of this size. */
INLINE void cut_patch(const uint8_t *corner, size_t stride, size_t side, const char *levels,
                      size_t size, char *to) {
    for (size_t y = 0; y < side; y++)
        for (size_t x = 0; x < side; x++) {
            UNROLL for (size_t channel = 0; channel < 3; channel++) {
                memcpy(to + ((channel * side + y) * side + x) * size,
                       levels + (channel * LEVELS + corner[y * stride + 3 * x + channel]) * size,
                       size);
            }
        }
}

static void cut_patches(const Op *op, int images, Range rows, int part) {
    const Tensor *in = op->in[0], *out = op->out[0];
    const size_t side = (size_t)op->patch, stride = (size_t)in->width, across = stride / 3 / side;
    float levels[3 * LEVELS];
    for (size_t i = 0; i < COUNT_OF(levels); i += LANES) {
        const Vec level =
            __builtin_convertvector((Ints)vec_lane_numbers() + (int)(i % LEVELS), Vec);
        vec_set(levels, out->type, i,
                (level / 255 - op->mean[i / LEVELS]) / op->deviation[i / LEVELS]);
    }
    for (int row = rows.begin; row < rows.end; row++) {
        const size_t index = (size_t)(row % out->tokens);
        const uint8_t *corner = (uint8_t *)in->data + tensor_count(in, row / out->tokens) +
                                index / across * side * stride + index % across * side * 3;
        char *to = matrix_at(matrix_of(out, out->data, images), row, 0);
        if (out->type == TYPE_BF16)
            cut_patch(corner, stride, side, (char *)levels, sizeof(uint16_t), to);
        else
            cut_patch(corner, stride, side, (char *)levels, sizeof(float), to);
    }
}

static void patches_forward(Backend *backend, const Op *op, int images) {
    team_share(backend, op, images, images * op->out[0]->tokens, cut_patches);
}

const Kernels patches_kernels = {.forward = patches_forward};

static void embed_rows(const Op *op, int images, Range rows, int part) {
    const Tensor *in = op->in[0], *out = op->out[EMBED_OUT_STREAM];
    const size_t width = (size_t)out->width;
    for (int row = rows.begin; row < rows.end; row++) {
        int image = row / out->tokens, token = row % out->tokens;
        const float *position = op->parameters[EMBED_POSITIONS]->value + token * width;
        for (size_t j = 0; j < width; j += LANES) {
            Vec value = token == 0 ? vec_load(op->parameters[EMBED_CLASS_TOKEN]->value + j)
                                   : vec_get(in->data, in->type, (row - image - 1) * width + j);
            vec_set(out->data, TYPE_F32, row * width + j, value + vec_load(position + j));
        }
    }
}

static void embed_forward(Backend *backend, const Op *op, int images) {
    team_share(backend, op, images, images * op->out[EMBED_OUT_STREAM]->tokens, embed_rows);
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

static void embed_tokens_backward(const Op *op, int images, Range tokens, int part) {
    for (int token = tokens.begin; token < tokens.end; token++)
        for (int image = 0; image < images; image++)
            embed_token_backward(op, image, token);
}

static void embed_backward(Backend *backend, const Op *op, int images) {
    team_share(backend, op, images, op->out[EMBED_OUT_STREAM]->tokens, embed_tokens_backward);
}

const Kernels embed_kernels = {.forward = embed_forward, .backward = embed_backward};

/* The row of the input that a row of the output takes. */
static size_t gathered_row(const Op *op, int row) {
    const Tensor *index = op->in[GATHER_IN_INDEX];
    int tokens = op->out[0]->tokens;
    int token = index ? ((int32_t *)index->data)[row] : row % tokens;
    return (size_t)(row / tokens) * (size_t)op->in[GATHER_IN_ROWS]->tokens + (size_t)token;
}

static void gather_rows(const Op *op, int images, Range rows, int part) {
    const Tensor *in = op->in[GATHER_IN_ROWS], *out = op->out[0];
    const size_t bytes = (size_t)in->width * element_bytes(in->type);
    for (int row = rows.begin; row < rows.end; row++)
        memcpy((char *)out->data + row * bytes, (char *)in->data + gathered_row(op, row) * bytes,
               bytes);
}

static void gather_forward(Backend *backend, const Op *op, int images) {
    team_share(backend, op, images, images * op->out[0]->tokens, gather_rows);
}

static void scatter_rows(const Op *op, int images, Range rows, int part) {
    const Tensor *in = op->in[GATHER_IN_ROWS], *out = op->out[0];
    const size_t bytes = (size_t)in->width * element_bytes(in->type);
    for (int row = rows.begin; row < rows.end; row++)
        memcpy((char *)in->grad + gathered_row(op, row) * bytes, (char *)out->grad + row * bytes,
               bytes);
}

static void gather_backward(Backend *backend, const Op *op, int images) {
    const Tensor *in = op->in[GATHER_IN_ROWS], *out = op->out[0];
    if (out->tokens < in->tokens)
        memset(in->grad, 0, tensor_bytes(in, images));
    team_share(backend, op, images, images * out->tokens, scatter_rows);
}

const Kernels gather_kernels = {.forward = gather_forward, .backward = gather_backward};
