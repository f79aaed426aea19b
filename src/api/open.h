/* The first steps of every job. */
#ifndef PITH_API_OPEN_H
#define PITH_API_OPEN_H

#include "model/network.h"

/* Sizes the team of threads, and opens the device. */
pith_status open_device(const pith_runtime *runtime, Backend **backend);

/* Loads or creates the model, and wires it as the options ask. Free it after a failure too. */
pith_status open_model(const pith_model_options *options, const pith_runtime *runtime,
                       Model *model);

/* The same through model_load_to_run. */
pith_status open_model_to_run(const pith_model_options *options, const pith_runtime *runtime,
                              Model *model);

/* A convolutional network stays in fp32 on any back end. */
static inline pith_precision precision_of(const Backend *backend, const Model *model) {
    if (model->kind == MODEL_CONVNET && model->convnet.convolutions > 0)
        return PITH_PRECISION_FP32;
    if (backend->quantises)
        return PITH_PRECISION_INT8;
    return backend->activations == TYPE_BF16 ? PITH_PRECISION_BF16 : PITH_PRECISION_FP32;
}

#endif
