/* Trains a model on one batch, for the comparison with PyTorch:
 *
 *     take_steps MODEL BATCH.safetensors OUT.safetensors STEPS RATE
 *
 * BATCH has `pixels` and `labels` as floats. OUT gets each step's `losses`, each weight after the
 * last step, and its gradient at the first as `grad.NAME`. */
#include <stdlib.h>

#include "io/safetensors.h"
#include "model/checkpoint.h"
#include "model/network.h"

static Arena arena;
static Model model;
static Network network;

static pith_status read_floats(const Safetensors *file, const char *name, float **values,
                               size_t *count) {
    const StoredTensor *tensor = safetensors_find(file, name);
    *count = tensor->count;
    TRY_NEW(&arena, *values, tensor->count);
    return safetensors_read(file, tensor, *values);
}

static pith_status read_batch(const char *path, Batch *batch) {
    static Safetensors file;
    float *values, *weights, *losses;
    uint8_t *pixels;
    int32_t *labels;
    size_t count;
    TRY(safetensors_open(path, &file));
    TRY(read_floats(&file, "pixels", &values, &count));
    TRY_NEW(&arena, pixels, count);
    for (size_t i = 0; i < count; i++)
        pixels[i] = (uint8_t)values[i];
    TRY(read_floats(&file, "labels", &values, &count));
    TRY_NEW(&arena, labels, count);
    TRY_NEW(&arena, weights, count);
    TRY_NEW(&arena, losses, count);
    for (size_t i = 0; i < count; i++) {
        labels[i] = (int32_t)values[i];
        weights[i] = 1 / (float)count;
    }
    *batch = (Batch){(int)count, pixels, labels, weights, .losses = losses};
    return PITH_OK;
}

static pith_status write_results(const char *path, const float *grads, const float *losses,
                                 int steps) {
    StoredTensor *tensors, *next;
    TRY_NEW(&arena, tensors, 2 * model.weights.count + 1);
    next = tensors;
    *next++ = (StoredTensor){"losses", 1, {steps}, .data = losses};
    for (int i = 0; i < model.weights.count; i++) {
        const Weight *weight = &model.weights.list[i];
        int64_t count = (int64_t)weight->count;
        *next++ =
            (StoredTensor){weight->name, 1, {count}, .data = weight_values(&model.weights, weight)};
        *next++ = (StoredTensor){arena_format(&arena, "grad.%s", weight->name),
                                 1,
                                 {count},
                                 .data = grads + weight->offset};
    }
    return safetensors_write(path, tensors, (size_t)(next - tensors), NULL);
}

static pith_status run(char **arguments, int steps, double rate) {
    Backend *backend;
    Batch batch;
    float *grads, *losses;
    TRY(backend_open(PITH_DEVICE_CPU, PITH_PRECISION_FP32, &backend));
    TRY(model_load(arguments[1], 0, 0, NULL, &model));
    TRY(read_batch(arguments[2], &batch));
    NetworkOptions options = {batch.count, .trains = true, .smoothing = 0.1F};
    TRY(network_create(backend, &model, &options, &network));
    parameters_decay_layers(&network.parameters, 0.9);
    TRY_NEW(&arena, grads, model.weights.floats);
    TRY_NEW(&arena, losses, steps);
    for (int number = 1; number <= steps; number++) {
        float norm;
        OptimiserStep step = adamw_step(rate, 0.05, 1, number);
        TRY(network_begin_step(&network, &batch, &step, NULL, (pith_progress){0}));
        TRY(network_end_step(&network));
        TRY(parameters_gradient_norm(&network.parameters, &norm));
        for (int i = 0; i < batch.count; i++)
            losses[number - 1] += batch.losses[i] * batch.loss_weights[i];
        /* The first moment now holds the clipped gradient times 1 - beta1. */
        const float *moments = network.parameters.moments.memory;
        for (size_t i = 0; number == 1 && i < model.weights.floats; i++)
            grads[i] = moments[i] / (1 - step.beta1) * (norm > 1 ? norm + 1e-6F : 1);
    }
    return write_results(arguments[3], grads, losses, steps);
}

int main(int count, char **arguments) {
    if (count == 6 &&
        run(arguments, (int)strtol(arguments[4], NULL, 10), strtod(arguments[5], NULL)) == PITH_OK)
        return 0;
    fprintf(stderr, "take_steps: %s\n", count == 6 ? pith_error_message() : "wrong usage");
    return 1;
}
