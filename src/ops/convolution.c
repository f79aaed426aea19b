#include "ops/convolution.h"

#include "ops/passes.h"

/* The largest of a window's four sums. `winner` gets the corner of the first that reaches it. */
static double pool(const Op *op, const float *image, int window, int output, int *winner) {
    const Convolution c = convolution_of(op);
    const Parameter *weight = op->parameters[LINEAR_WEIGHT];
    const float *filter = weight->value + (size_t)output * weight->columns;
    double largest = 0;
    for (int position = 0; position < 4; position++) {
        const int corner = window_corner(&c, window) + position_offset(&c, position);
        double sum = op->parameters[LINEAR_BIAS]->value[output];
        for (int tap = 0; tap < weight->columns; tap++)
            sum += (double)filter[tap] * image[corner + tap_offset(&c, tap)];
        if (position == 0 || sum > largest) {
            largest = sum;
            *winner = corner;
        }
    }
    return largest;
}

void reference_convolution_forward(const Op *op, int images) {
    const Convolution c = convolution_of(op);
    const Tensor *in = op->in[0], *out = op->out[0];
    for (int image = 0; image < images; image++) {
        const float *x = (const float *)in->data + tensor_count(in, image);
        float *y = (float *)out->data + tensor_count(out, image);
        for (int window = 0; window < c.windows; window++)
            for (int output = 0, winner; output < c.outputs; output++)
                y[plane_index(out, c.windows, window, output)] =
                    (float)tanh(pool(op, x, window, output, &winner));
    }
}

static void window_backward(const Op *op, int image, int window, int output) {
    const Convolution c = convolution_of(op);
    const Tensor *in = op->in[0], *out = op->out[0];
    Parameter *weight = op->parameters[LINEAR_WEIGHT];
    const size_t first = tensor_count(in, image), filter = (size_t)output * weight->columns;
    const float *x = (const float *)in->data + first;
    const float *dy = (const float *)out->grad + tensor_count(out, image);
    int winner;
    const double y = tanh(pool(op, x, window, output, &winner));
    const double grad = dy[plane_index(out, c.windows, window, output)] * (1 - y * y);
    if (op->trains)
        op->parameters[LINEAR_BIAS]->grad[output] += (float)grad;
    for (int tap = 0; tap < weight->columns; tap++) {
        const int at = winner + tap_offset(&c, tap);
        if (op->trains)
            weight->grad[filter + tap] += (float)(grad * x[at]);
        if (in->has_grad)
            ((float *)in->grad)[first + at] += (float)(grad * weight->value[filter + tap]);
    }
}

void reference_convolution_backward(const Op *op, int images) {
    const Convolution c = convolution_of(op);
    if (op->in[0]->has_grad)
        memset(op->in[0]->grad, 0, tensor_bytes(op->in[0], images));
    for (int image = 0; image < images; image++)
        for (int window = 0; window < c.windows; window++)
            for (int output = 0; output < c.outputs; output++)
                window_backward(op, image, window, output);
}
