/* A model on a back end. It takes batches of any size, and runs them a few images at a time, so
 * that memory does not grow with the batch. Pixels are [count, height, width, 3], in the host's
 * memory or the back end's. */
#ifndef PITH_MODEL_NETWORK_H
#define PITH_MODEL_NETWORK_H

#include "base/cluster.h"
#include "model/evidence.h"
#include "model/mask.h"
#include "model/wiring.h"

enum { MAX_BATCH = 65536 };

typedef struct {
    int batch; /* the usual one, which the groups of images should cut evenly */
    bool trains, explains;
    bool redistributes;       /* its shared order, without training; training always may */
    float smoothing;          /* of the labels, in training */
    pith_cluster *cluster;    /* whose ranks each take a portion of the images; may be NULL */
    const Parameters *shared; /* for network_gradients, to read in place of its own; may be NULL */
} NetworkOptions;

/* `Network network = {0};` is empty, and safe to free. It must not be moved. */
typedef struct {
    Model *model;
    pith_cluster *cluster;
    Parameters parameters;
    TokenMask mask;
    Routine predict, train;
    Routine probe; /* gives the patches' importance by Eq. 4 */

    Buffer mask_bits, workspace;
    int32_t *order; /* for one group of images, as are the next two */
    int32_t *labels;
    float *importance;
    CoreTrace trace;
    Evidence evidence;

    float *pending_losses; /* where those of the group that is still running go */
    int pending_count;
    Arena arena;
} Network;

Gradients network_gradients(const Model *model, const NetworkOptions *options);

/* The model and back end must outlive it. Free it after a failure too. */
pith_status network_create(Backend *backend, Model *model, const NetworkOptions *options,
                           Network *network);
void network_free(Network *network);

/* Beyond this many at once, nothing is gained. */
int network_most_images(const Backend *backend, const Model *model);

static inline size_t network_image_bytes(const Network *network) {
    return image_bytes(network->model->fit.height, network->model->fit.width);
}

/* Each may be NULL. */
typedef struct {
    float *logits, *features;
    float *importance; /* of each patch, if the network explains: its evidence for the predicted
                          class or, with a head that pools the patches, Eq. 4 */
    int32_t *coreness; /* of each patch: at how many folds it was core */
} Predictions;

/* The same, from this image on. */
Predictions predictions_from(const Model *model, Predictions all, size_t image);

pith_status network_predict(Network *network, const uint8_t *pixels, int count, Predictions out);

/* Adds each patch's importance for the true class (Eq. 4) to `total`, over the images. */
pith_status network_add_importance(Network *network, const uint8_t *pixels, const int32_t *labels,
                                   int count, float *total);

/* This rank's portion of a step, which may be empty. */
typedef struct {
    int count;
    const uint8_t *pixels;
    const int32_t *labels;
    const float *loss_weights;    /* the step's loss is the weighted sum of the images' */
    float *losses;                /* set by network_end_step */
    const uint32_t *dropout_keys; /* a random one for each image, if the model has dropout */
} Batch;

/* A step is queued and then waited for, so that the host can load a batch while a GPU works. Until
 * it ends, the batch must stay as it is. `progress` is advanced and shown between the groups of
 * images; after a cancellation the weights are as they were, and the network takes no more steps.
 */
pith_status network_begin_step(Network *network, const Batch *batch, const OptimiserStep *step,
                               const pith_monitor *monitor, pith_progress progress);

/* PITH_DIVERGED, with the weights as they were, if the gradient was not finite. */
pith_status network_end_step(Network *network);

#endif
