#include "ops/passes.h"

void reference_patches_forward(const Op *op, int images) {
    const Tensor *pixels = op->in[0], *out = op->out[0];
    const int side = op->patch, across = pixels->width / 3 / side;
    for (size_t row = 0; row < row_count(out, images); row++) {
        const uint8_t *image =
            (const uint8_t *)pixels->data + row / out->tokens * tensor_count(pixels, 1);
        int patch = (int)(row % out->tokens);
        for (int i = 0; i < out->width; i++) {
            int channel = i / (side * side);
            int y = patch / across * side + i / side % side;
            int x = patch % across * side + i % side;
            double pixel = image[(size_t)y * pixels->width + 3 * x + channel];
            set_data(out, row, i, (pixel / 255 - op->mean[channel]) / op->deviation[channel]);
        }
    }
}
