/* The operations that read pixels. A graph is given them normalised, and always in colour. */
#include "report/onnx/pixels.h"

#include "report/onnx/translation.h"

static Value by_channel(Onnx *onnx, const float *numbers, int channels) {
    return onnx_constant(onnx, NULL, ONNX_FLOAT, INTS(1, channels, 1, 1), numbers);
}

Value onnx_normalise(Onnx *onnx, Value levels, const float *mean, const float *deviation,
                     int channels) {
    Value shares = divide(onnx, levels, real(onnx, 255));
    Value centred = subtract(onnx, shares, by_channel(onnx, mean, channels));
    return divide(onnx, centred, by_channel(onnx, deviation, channels));
}

Value translate_patches(Translation *t, const Op *op) {
    Onnx *onnx = t->onnx;
    const int side = op->patch, height = op->in[0]->tokens, width = op->in[0]->width / 3;
    Value pixels = value_of(t, op->in[0]);
    Value grid = reshape(onnx, pixels, INTS(0, 3, height / side, side, width / side, side));
    return reshape(onnx, transpose(onnx, grid, INTS(0, 2, 4, 1, 3, 5)),
                   INTS(0, op->out[0]->tokens, op->out[0]->width));
}

/* grey_level, whose sums are exact in fp32, of the bytes that the pixels were. */
static Value in_grey(Onnx *onnx, const Op *op, Value pixels) {
    static const float shares[] = {19595 / 65536.F, 38470 / 65536.F, 7471 / 65536.F};
    Value centred = multiply(onnx, pixels, by_channel(onnx, op->deviation, 3));
    Value colours = add(onnx, centred, by_channel(onnx, op->mean, 3));
    Value levels = NODE(onnx, "Round", {multiply(onnx, colours, real(onnx, 255))});
    Value grey = sum_over(onnx, multiply(onnx, levels, by_channel(onnx, shares, 3)), 1);
    grey = NODE(onnx, "Floor", {add(onnx, grey, real(onnx, 0.5F))});
    return onnx_normalise(onnx, grey, op->mean, op->deviation, 1);
}

Value translate_pixels(Translation *t, const Op *op) {
    Value planes = value_of(t, op->in[0]);
    if (tensor_count(op->out[0], 1) < tensor_count(op->in[0], 1))
        planes = in_grey(t->onnx, op, planes);
    return op->out[0]->tokens == 1 ? NODE(t->onnx, "Flatten", {planes}) : planes;
}
