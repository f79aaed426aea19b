#include "ops/convolution.h"
#include "ops/passes.h"

void reference_pixels_forward(const Op *op, int images) {
    const Tensor *in = op->in[0], *out = op->out[0];
    const int pixels = in->tokens * (in->width / 3), channels = out->tokens * out->width / pixels;
    const uint8_t *rgb = in->data;
    for (int image = 0; image < images; image++)
        for (int pixel = 0; pixel < pixels; pixel++, rgb += 3)
            for (int channel = 0; channel < channels; channel++) {
                const double level = channels == 1 ? grey_level(rgb) : rgb[channel];
                element_set(out->data, out->type,
                            tensor_count(out, image) + plane_index(out, pixels, pixel, channel),
                            (float)((level / 255 - op->mean[channel]) / op->deviation[channel]));
            }
}
