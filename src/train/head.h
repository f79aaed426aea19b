/* Fitting a new head on frozen features. It costs a third of an epoch and saves several, and it
 * keeps the first steps of fine-tuning from wrecking the features. */
#ifndef PITH_TRAIN_HEAD_H
#define PITH_TRAIN_HEAD_H

#include "train/inference.h"

typedef struct {
    const float *class_weights; /* of an image's loss */
    float smoothing;
    uint64_t seed;
} HeadOptions;

/* Sets the network's head, and gives the mean loss that it ends with. */
pith_status head_fit(Network *network, Samples train, const HeadOptions *options, Stage stage,
                     double *loss);

#endif
