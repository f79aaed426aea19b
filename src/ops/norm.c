#include "ops/passes.h"

static double layer_scale(const Op *op, int column) {
    const Parameter *scale = op->parameters[NORM_LAYER_SCALE];
    return scale ? scale->value[column] : 1;
}

/* Writes a row of the sum with mean 0 and variance 1, and returns what it was divided by. */
static double standardise(const Op *op, size_t row, double *z) {
    const Tensor *sum = op->out[NORM_OUT_SUM];
    double mean = 0, variance = 0;
    for (int i = 0; i < sum->width; i++)
        mean += data_at(sum, row, i) / sum->width;
    for (int i = 0; i < sum->width; i++) {
        z[i] = data_at(sum, row, i) - mean;
        variance += z[i] * z[i] / sum->width;
    }
    double deviation = sqrt(variance + op->epsilon);
    for (int i = 0; i < sum->width; i++)
        z[i] /= deviation;
    return deviation;
}

void reference_norm_forward(const Op *op, int images) {
    const Tensor *stream = op->in[NORM_IN_STREAM], *branch = op->in[NORM_IN_BRANCH];
    const float *weight = op->parameters[NORM_WEIGHT]->value;
    const float *bias = op->parameters[NORM_BIAS]->value;
    const int width = stream->width;
    double *z = NEW_ROW(width);
    for (size_t row = 0; row < row_count(stream, images); row++) {
        for (int i = 0; i < width; i++) {
            double added = branch ? layer_scale(op, i) * data_at(branch, row, i) : 0;
            set_data(op->out[NORM_OUT_SUM], row, i, data_at(stream, row, i) + added);
        }
        standardise(op, row, z);
        for (int i = 0; i < width; i++)
            set_data(op->out[NORM_OUT_NORMED], row, i, z[i] * weight[i] + bias[i]);
    }
}

/* Turns the gradient of `normed` into its share of the gradient of `sum`:
 * (dz - mean(dz) - z mean(dz z)) / deviation. */
static void layer_norm_backward(const Op *op, size_t row, double *z, double *grad) {
    Parameter *weight = op->parameters[NORM_WEIGHT], *bias = op->parameters[NORM_BIAS];
    const int width = op->out[NORM_OUT_SUM]->width;
    double deviation = standardise(op, row, z), mean_dz = 0, mean_dz_z = 0;
    for (int i = 0; i < width; i++) {
        if (op->trains) {
            weight->grad[i] += (float)(grad[i] * z[i]);
            bias->grad[i] += (float)grad[i];
        }
        grad[i] *= weight->value[i];
        mean_dz += grad[i] / width;
        mean_dz_z += grad[i] * z[i] / width;
    }
    for (int i = 0; i < width; i++)
        grad[i] = (grad[i] - mean_dz - z[i] * mean_dz_z) / deviation;
}

void reference_norm_backward(const Op *op, int images) {
    const Tensor *stream = op->in[NORM_IN_STREAM], *branch = op->in[NORM_IN_BRANCH];
    Parameter *scale = op->parameters[NORM_LAYER_SCALE];
    double *z = NEW_ROW(stream->width), *grad = NEW_ROW(stream->width);
    for (size_t row = 0; row < row_count(stream, images); row++) {
        load_grad(op->out[NORM_OUT_NORMED], row, grad);
        layer_norm_backward(op, row, z, grad);
        for (int i = 0; i < stream->width; i++) {
            double d_sum = grad[i] + grad_at(op->out[NORM_OUT_SUM], row, i);
            set_grad(stream, row, i, d_sum);
            if (branch)
                set_grad(branch, row, i, d_sum * layer_scale(op, i));
            if (branch && scale && op->trains)
                scale->grad[i] += (float)(d_sum * data_at(branch, row, i));
        }
    }
}
