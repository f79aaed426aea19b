/* Each rank trains a copy of the network on its portion of every batch. The copies take the same
 * steps, so they stay equal if they start so. */
#ifndef PITH_TRAIN_REPLICAS_H
#define PITH_TRAIN_REPLICAS_H

#include "train/trainer.h"

/* An error unless all ranks have the same images and recipe, and stand at the same step. */
pith_status replicas_check(const Trainer *trainer);

/* Gives every rank the weights of rank 0. */
pith_status replicas_share_weights(Network *network);

#endif
