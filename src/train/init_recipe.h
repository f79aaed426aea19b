/* What --init does where its options are silent, and what it refuses. */
#ifndef PITH_TRAIN_INIT_RECIPE_H
#define PITH_TRAIN_INIT_RECIPE_H

#include "model/model.h"
#include "pith/train.h"

/* Before the model is opened. */
pith_status init_choose_method(pith_train_options *options);

/* `epochs` is the run's length. */
pith_status init_choose_details(pith_init_options *init, const Model *model, int epochs);

#endif
