/* Where a run stands. With the weights and AdamW's moments it is one file, so a kill at any moment
 * leaves a state that agrees with itself. Random numbers need no state. */
#ifndef PITH_TRAIN_STATE_H
#define PITH_TRAIN_STATE_H

#include "model/network.h"
#include "pith/train.h"
#include "train/fields.h"

#define STATE_FILE "state.safetensors"

typedef struct {
    int epoch, step;     /* the next step to take; epoch 0 fits the head */
    double loss_sum;     /* over this epoch's images so far */
    double step_seconds; /* spent on them */
    double seconds;      /* of the whole run */
    bool finished;

    pith_epoch *history; /* with room for every epoch */
    int history_count, history_room;
    int *order; /* the shared order of patches that this epoch trains with; NULL without one */

    /* The best epoch's, of the validation images, calibrated: the report need not run them again.
     */
    float *best_logits;
    size_t logit_count;
    bool has_best_logits;
} RunState;

/* Of a pith_epoch. */
extern const Field EPOCH_FIELDS[];

/* A finished run keeps no weights or moments. */
pith_status state_write(const char *folder, const RunState *state, const Network *network);

/* `state` is new, with room for its history, order and logits. Unless the run is finished, this
 * also sets the network's weights, moments and shared order. */
pith_status state_read(const char *folder, RunState *state, Network *network);

#endif
