/* The steps of one epoch. */
#ifndef PITH_TRAIN_STEPS_H
#define PITH_TRAIN_STEPS_H

#include "train/trainer.h"

/* Takes this epoch's remaining steps, but begins none after the first once the clock has passed
 * `until`. Whatever it returns but a failure of the device, weights and state agree. */
pith_status steps_take(Trainer *trainer, double until);

/* The learning rate of one of this epoch's steps. */
double steps_rate(const Trainer *trainer, int step);

#endif
