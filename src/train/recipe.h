/* What a run does where its options are silent. docs/training.md gives the reasons. */
#ifndef PITH_TRAIN_RECIPE_H
#define PITH_TRAIN_RECIPE_H

#include "model/model.h"
#include "pith/train.h"

/* Fills in the network to start from, and its wiring. One that `is_own`, from an earlier run,
 * keeps the wiring that it was trained with. */
pith_status recipe_choose_model(pith_train_options *options, bool is_own);

/* Fills in the other settings but the length, some from the model, and checks their ranges. */
pith_status recipe_choose_training(pith_train_options *options, const Model *model);

typedef struct {
    int epochs;
    double warmup_epochs;
} RunLength;

/* `images` are the training images, or 0 while they are unknown. `head` is the epoch that fitted
 * the head. With NULL, this is the longest that the run can be. */
RunLength recipe_length(const pith_train_options *options, int images, const pith_epoch *head);

/* Whether the head is first fitted on frozen features, as epoch 0. */
bool recipe_fits_head(const pith_train_options *options);

/* Whether the loss makes up for classes of different sizes. */
bool recipe_balances_classes(const pith_train_options *options);

#endif
