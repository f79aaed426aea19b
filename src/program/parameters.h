/* Weights on a back end, with what training them needs. */
#ifndef PITH_PROGRAM_PARAMETERS_H
#define PITH_PROGRAM_PARAMETERS_H

#include "backend/buffer.h"
#include "program/weights.h"

/* What backward passes are for. */
typedef enum {
    GRADIENTS_NONE,
    GRADIENTS_OF_INPUTS, /* patch importance */
    GRADIENTS_OF_WEIGHTS,
} Gradients;

/* `Parameters parameters = {0};` is empty, and safe to free. */
typedef struct {
    Backend *backend;
    const Weights *weights;
    Parameter *list; /* one for each weight */
    Buffer values;   /* empty where the back end uses the weights in place */
    Buffer grads, packed, norm;
    Buffer moments; /* AdamW's first, then its second; each laid out as the weights are */
    Arena arena;
} Parameters;

/* The weights must outlive them. A matrix that is stored may be packed and get no `value`; such
 * parameters cannot be uploaded again. */
pith_status parameters_create(Backend *backend, const Weights *weights, Gradients gradients,
                              Parameters *parameters);
void parameters_free(Parameters *parameters);

/* NULL if there is none of that name. */
Parameter *parameters_find(const Parameters *parameters, const char *name);

/* After the host's weights changed, and before they are read. */
void parameters_upload(Parameters *parameters);
pith_status parameters_download(const Parameters *parameters);

/* Each layer learns at `decay` times the rate of the next. */
void parameters_decay_layers(Parameters *parameters, double decay);

/* With PyTorch's default betas and epsilon. */
static inline OptimiserStep adamw_step(double rate, double weight_decay, double clip,
                                       int64_t step) {
    return (OptimiserStep){(float)rate, (float)weight_decay, 0.9F, 0.999F,
                           1e-8F,       (float)clip,         step, false};
}

static inline OptimiserStep sgd_step(double rate, double momentum, double weight_decay,
                                     double clip) {
    return (OptimiserStep){(float)rate, (float)weight_decay, (float)momentum, .clip = (float)clip,
                           .sgd = true};
}

/* Queues a step of AdamW; the next call waits for it, and gives the gradient's norm. */
void parameters_step(Parameters *parameters, const OptimiserStep *step);
pith_status parameters_gradient_norm(const Parameters *parameters, float *norm);

#endif
