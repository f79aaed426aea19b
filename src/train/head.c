/* The head is fitted by the same operations and optimiser as the network, on features that are
 * centred and scaled so that one rate suits every checkpoint. */
#include "train/head.h"

#include <math.h>

#include "base/numbers.h"
#include "data/loader.h"
#include "train/schedule.h"

enum { BATCH = 256, FEWEST_STEPS = 200, FEWEST_EPOCHS = 10 };
static const double rate = 0.01;

/* Strong on few images: a head that fits them all leaves fine-tuning no gradient to learn from. */
static double weight_decay(int images) {
    return fmin(30, 340 / sqrt(images));
}

typedef struct {
    int width, classes;
    float *features, *centre, scale;

    Weights weights;
    Parameters parameters;
    Program program;
    Buffer workspace;
    Tensor *x, *labels, *loss_weights, *losses;
    Arena arena;
} HeadFit;

static pith_status standardise(HeadFit *fit, int count) {
    size_t width = (size_t)fit->width, total = (size_t)count * width;
    double *sums, squares = 0;
    TRY_NEW(&fit->arena, sums, width);
    TRY_NEW(&fit->arena, fit->centre, width);
    for (size_t i = 0; i < total; i++)
        sums[i % width] += fit->features[i];
    for (size_t j = 0; j < width; j++)
        fit->centre[j] = (float)(sums[j] / count);
    for (size_t i = 0; i < total; i++) {
        fit->features[i] -= fit->centre[i % width];
        squares += (double)fit->features[i] * fit->features[i];
    }
    fit->scale = (float)(1 / sqrt(squares / (double)total + 1e-12));
    for (size_t i = 0; i < total; i++)
        fit->features[i] *= fit->scale;
    return PITH_OK;
}

static pith_status build_program(HeadFit *fit, const Network *network, float smoothing) {
    Backend *backend = network->parameters.backend;
    TRY(weights_declare(&fit->weights, *weights_find(&network->model->weights, "head.weight")));
    TRY(weights_declare(&fit->weights, *weights_find(&network->model->weights, "head.bias")));
    TRY(weights_allocate(&fit->weights));
    TRY(parameters_create(backend, &fit->weights, GRADIENTS_OF_WEIGHTS, &fit->parameters));

    Program *program = &fit->program;
    TRY(program_begin(backend, 2, program));
    fit->x = program_tensor(program, TENSOR_INPUT, TYPE_F32, 1, fit->width);
    fit->labels = program_tensor(program, TENSOR_INPUT, TYPE_I32, 1, 1);
    fit->loss_weights = program_tensor(program, TENSOR_INPUT, TYPE_F32, 1, 1);
    fit->losses = program_tensor(program, TENSOR_RESULT, TYPE_F32, 1, 1);
    Tensor *logits = program_tensor(program, TENSOR_INNER, TYPE_F32, 1, fit->classes);
    Parameter *list = fit->parameters.list;
    program_add(program, (Op){OP_LINEAR, {fit->x}, {logits}, .parameters = {&list[0], &list[1]}});
    program_add(program, (Op){OP_CROSS_ENTROPY,
                              {logits, fit->labels, fit->loss_weights},
                              {fit->losses},
                              .smoothing = smoothing});
    program_derive(program, GRADIENTS_OF_WEIGHTS);
    program_plan(program, BATCH);
    TRY(buffer_create(backend, MEMORY_DEVICE, program->bytes, &fit->workspace));
    program_bind(program, fit->workspace.memory);
    return PITH_OK;
}

/* Runs the images `chosen` forward and backward, and adds their losses to `total`. */
static pith_status run_batch(HeadFit *fit, Samples train, const float *class_weights,
                             const int *chosen, int count, float *rows, double *total) {
    int32_t labels[BATCH];
    float loss_weights[BATCH], losses[BATCH];
    size_t width = (size_t)fit->width;
    for (int i = 0; i < count; i++) {
        memcpy(rows + (size_t)i * width, fit->features + (size_t)chosen[i] * width,
               width * sizeof *rows);
        labels[i] = train.items[chosen[i]].label;
        loss_weights[i] = class_weights[labels[i]] / (float)count;
    }
    program_upload(&fit->program, fit->x, rows, count);
    program_upload(&fit->program, fit->labels, labels, count);
    program_upload(&fit->program, fit->loss_weights, loss_weights, count);
    program_run(&fit->program, count);
    TRY(program_download(&fit->program, fit->losses, losses, count));
    for (int i = 0; i < count; i++)
        *total += losses[i];
    return PITH_OK;
}

static pith_status descend(HeadFit *fit, Samples train, const HeadOptions *options, double *loss) {
    int *order, steps = steps_per_epoch(train.count, BATCH);
    int epochs = MAX(FEWEST_EPOCHS, CEIL_DIV(FEWEST_STEPS, steps));
    float *rows;
    TRY_NEW(&fit->arena, order, train.count);
    TRY_NEW(&fit->arena, rows, (size_t)BATCH * (size_t)fit->width);
    Schedule schedule = {.peak = rate, .steps = (int64_t)epochs * steps};
    for (int epoch = 0; epoch < epochs; epoch++) {
        epoch_order(options->seed, epoch, train.count, order);
        *loss = 0;
        for (int i = 0; i < steps; i++) {
            int first = step_start(train.count, steps, i);
            TRY(run_batch(fit, train, options->class_weights, order + first,
                          step_start(train.count, steps, i + 1) - first, rows, loss));
            int64_t taken = (int64_t)epoch * steps + i;
            OptimiserStep step = adamw_step(schedule_rate(&schedule, taken),
                                            weight_decay(train.count), 0, taken + 1);
            parameters_step(&fit->parameters, &step);
        }
    }
    *loss /= train.count;
    if (!isfinite(*loss))
        return FAIL(PITH_DIVERGED, "the checkpoint's features are not finite; try another --from");
    return parameters_download(&fit->parameters);
}

/* Folds the centre and the scale into the network's head. */
static void install(const HeadFit *fit, Network *network) {
    const Weights *own = &fit->weights, *all = &network->model->weights;
    const float *fitted = weight_values(own, &own->list[0]);
    float *weight = weight_values(all, weights_find(all, "head.weight"));
    float *bias = weight_values(all, weights_find(all, "head.bias"));
    for (int label = 0; label < fit->classes; label++) {
        double offset = weight_values(own, &own->list[1])[label];
        for (int j = 0; j < fit->width; j++, weight++) {
            *weight = *fitted++ * fit->scale;
            offset -= (double)*weight * fit->centre[j];
        }
        bias[label] = (float)offset;
    }
    parameters_upload(&network->parameters);
}

static pith_status fit_head(HeadFit *fit, Network *network, Samples train,
                            const HeadOptions *options, Stage stage, double *loss) {
    TRY_NEW(&fit->arena, fit->features, (size_t)train.count * (size_t)fit->width);
    TRY(infer_samples(network, train, stage, (Predictions){.features = fit->features}));
    TRY(standardise(fit, train.count));
    TRY(build_program(fit, network, options->smoothing));
    TRY(descend(fit, train, options, loss));
    install(fit, network);
    return PITH_OK;
}

pith_status head_fit(Network *network, Samples train, const HeadOptions *options, Stage stage,
                     double *loss) {
    HeadFit fit = {.width = model_features(network->model), .classes = network->model->classes};
    pith_status status = fit_head(&fit, network, train, options, stage, loss);
    program_free(&fit.program);
    buffer_free(&fit.workspace);
    parameters_free(&fit.parameters);
    weights_free(&fit.weights);
    arena_free(&fit.arena);
    return status;
}
