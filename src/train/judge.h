/* Whether the weights at an epoch's end are to be the run's model. */
#ifndef PITH_TRAIN_JUDGE_H
#define PITH_TRAIN_JUDGE_H

#include "train/trainer.h"

/* Sets the epoch's validation scores, its temperature and `best`. Without validation images the
 * latest epoch is the best, unless it has wrecked the model. */
pith_status judge_epoch(Trainer *trainer, pith_epoch *epoch);

/* Tries the weights on a few training images. A step's own loss comes from the weights before it,
 * so it says nothing of these. PITH_DIVERGED if their loss is not finite. */
pith_status judge_weights(Trainer *trainer, bool *beat_guessing);

#endif
