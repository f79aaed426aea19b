/* Running a network over labelled images, as prediction sees them. */
#ifndef PITH_TRAIN_INFERENCE_H
#define PITH_TRAIN_INFERENCE_H

#include "data/sample.h"
#include "model/network.h"
#include "pith/model.h"

typedef struct {
    const pith_monitor *monitor;
    const char *name;
    int epoch, epochs;
} Stage;

static inline pith_progress stage_progress(Stage stage, int64_t done, int64_t total) {
    return (pith_progress){stage.name, "images", done, total, stage.epoch, stage.epochs};
}

/* How many images to load at once for prediction: several groups, so the team has work to share. */
int inference_batch(const Network *network);

/* `out` has room for every sample. */
pith_status infer_samples(Network *network, Samples samples, Stage stage, Predictions out);

/* Redistribution (CP-ViT, section 3.3): ranks the patches by their importance for the true class
 * over a draw of the training images, and makes that the model's shared order. */
pith_status redistribute_patches(Network *network, Samples train, uint64_t seed, Stage stage);

#endif
