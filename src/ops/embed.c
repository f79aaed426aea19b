#include "ops/passes.h"

void reference_embed_forward(const Op *op, int images) {
    const Tensor *patches = op->in[0], *stream = op->out[EMBED_OUT_STREAM];
    const float *class_token = op->parameters[EMBED_CLASS_TOKEN]->value;
    const float *positions = op->parameters[EMBED_POSITIONS]->value;
    for (size_t row = 0; row < row_count(stream, images); row++) {
        size_t token = row % stream->tokens, patch = row - row / stream->tokens - 1;
        for (int i = 0; i < stream->width; i++) {
            double content = token == 0 ? class_token[i] : data_at(patches, patch, i);
            set_data(stream, row, i, content + positions[token * stream->width + i]);
        }
    }
}

static void add_parameter_grads(const Op *op, size_t token, const double *dy, int width) {
    for (int i = 0; i < width; i++) {
        op->parameters[EMBED_POSITIONS]->grad[token * width + i] += (float)dy[i];
        if (token == 0)
            op->parameters[EMBED_CLASS_TOKEN]->grad[i] += (float)dy[i];
    }
}

/* Eq. 4, on magnitudes: a norm follows, so the signed mean is always zero. */
static double mean_magnitude(const double *dy, int width) {
    double sum = 0;
    for (int i = 0; i < width; i++)
        sum += fabs(dy[i]);
    return sum / width;
}

void reference_embed_backward(const Op *op, int images) {
    const Tensor *patches = op->in[0], *stream = op->out[EMBED_OUT_STREAM];
    const Tensor *importance = op->out[EMBED_OUT_IMPORTANCE];
    double *dy = NEW_ROW(stream->width);
    for (size_t row = 0; row < row_count(stream, images); row++) {
        size_t token = row % stream->tokens, patch = row - row / stream->tokens - 1;
        load_grad(stream, row, dy);
        if (op->trains)
            add_parameter_grads(op, token, dy, stream->width);
        if (token == 0)
            continue;
        store_grad(patches, patch, dy);
        if (importance)
            set_data(importance, patch, 0, mean_magnitude(dy, stream->width));
    }
}
