#include "ops/passes.h"

void affine(const Parameter *weight, const Parameter *bias, const double *x, double *y) {
    for (int o = 0; o < weight->rows; o++) {
        const float *w = weight->value + (size_t)o * weight->columns;
        double sum = bias->value[o];
        for (int i = 0; i < weight->columns; i++)
            sum += w[i] * x[i];
        y[o] = sum;
    }
}

void affine_input_grad(const Parameter *weight, const double *dy, double *dx) {
    memset(dx, 0, weight->columns * sizeof *dx);
    for (int o = 0; o < weight->rows; o++) {
        const float *w = weight->value + (size_t)o * weight->columns;
        for (int i = 0; i < weight->columns; i++)
            dx[i] += w[i] * dy[o];
    }
}

void affine_parameter_grads(Parameter *weight, Parameter *bias, const double *x, const double *dy) {
    for (int o = 0; o < weight->rows; o++) {
        float *dw = weight->grad + (size_t)o * weight->columns;
        for (int i = 0; i < weight->columns; i++)
            dw[i] += (float)(dy[o] * x[i]);
        bias->grad[o] += (float)dy[o];
    }
}

void reference_linear_forward(const Op *op, int images) {
    const Tensor *in = op->in[0], *out = op->out[0];
    double *x = NEW_ROW(in->width), *y = NEW_ROW(out->width);
    for (size_t row = 0; row < row_count(in, images); row++) {
        load_data(in, row, x);
        affine(op->parameters[LINEAR_WEIGHT], op->parameters[LINEAR_BIAS], x, y);
        store_data(out, row, y);
    }
}

void reference_linear_backward(const Op *op, int images) {
    const Tensor *in = op->in[0], *out = op->out[0];
    Parameter *weight = op->parameters[LINEAR_WEIGHT], *bias = op->parameters[LINEAR_BIAS];
    double *x = NEW_ROW(in->width), *dx = NEW_ROW(in->width), *dy = NEW_ROW(out->width);
    for (size_t row = 0; row < row_count(in, images); row++) {
        load_grad(out, row, dy);
        if (op->trains) {
            load_data(in, row, x);
            affine_parameter_grads(weight, bias, x, dy);
        }
        if (in->has_grad) {
            affine_input_grad(weight, dy, dx);
            store_grad(in, row, dx);
        }
    }
}
