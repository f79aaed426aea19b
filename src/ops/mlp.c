#include "ops/passes.h"

static double normal_cdf(double x) {
    return 0.5 * (1 + erf(x / M_SQRT2));
}

static double normal_density(double x) {
    return exp(-x * x / 2) / sqrt(2 * M_PI);
}

/* z = W1 x + b1 and h = gelu(z) = z cdf(z). */
static void hidden_layer(const Op *op, const double *x, double *z, double *h) {
    affine(op->parameters[MLP_UP_WEIGHT], op->parameters[MLP_UP_BIAS], x, z);
    for (int i = 0; i < op->parameters[MLP_UP_WEIGHT]->rows; i++)
        h[i] = z[i] * normal_cdf(z[i]);
}

void reference_mlp_forward(const Op *op, int images) {
    const Tensor *in = op->in[0], *out = op->out[0];
    const int hidden = op->parameters[MLP_UP_WEIGHT]->rows;
    double *x = NEW_ROW(in->width), *y = NEW_ROW(out->width);
    double *z = NEW_ROW(hidden), *h = NEW_ROW(hidden);
    for (size_t row = 0; row < row_count(in, images); row++) {
        load_data(in, row, x);
        hidden_layer(op, x, z, h);
        affine(op->parameters[MLP_DOWN_WEIGHT], op->parameters[MLP_DOWN_BIAS], h, y);
        store_data(out, row, y);
    }
}

void reference_mlp_backward(const Op *op, int images) {
    const Tensor *in = op->in[0], *out = op->out[0];
    Parameter *up = op->parameters[MLP_UP_WEIGHT], *down = op->parameters[MLP_DOWN_WEIGHT];
    double *x = NEW_ROW(in->width), *dx = NEW_ROW(in->width), *dy = NEW_ROW(out->width);
    double *z = NEW_ROW(up->rows), *h = NEW_ROW(up->rows), *dz = NEW_ROW(up->rows);
    for (size_t row = 0; row < row_count(in, images); row++) {
        load_data(in, row, x);
        load_grad(out, row, dy);
        hidden_layer(op, x, z, h);
        affine_input_grad(down, dy, dz);
        for (int i = 0; i < up->rows; i++)
            dz[i] *= normal_cdf(z[i]) + z[i] * normal_density(z[i]);
        if (op->trains) {
            affine_parameter_grads(down, op->parameters[MLP_DOWN_BIAS], h, dy);
            affine_parameter_grads(up, op->parameters[MLP_UP_BIAS], x, dz);
        }
        affine_input_grad(up, dz, dx);
        store_grad(in, row, dx);
    }
}
