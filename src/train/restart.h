/* How a run's weights begin, and Hcore-Init's fresh start after some epochs. */
#ifndef PITH_TRAIN_RESTART_H
#define PITH_TRAIN_RESTART_H

#include "train/trainer.h"

/* Each redrawn layer's core numbers, and after which epoch they were found. */
#define CORES_FILE "cores.json"

/* After how many epochs the weights are redrawn; -1 if never. The options are complete. */
static inline int restart_epoch(const pith_train_options *options) {
    return options->init.method == PITH_INIT_HCORE ? (int)options->init.pretrain.value : -1;
}

/* Draws the layers of a model that has its head and has not been trained yet, if --init asks. */
void restart_draw_first(const pith_train_options *options, uint64_t seed, Model *model);

/* Redraws the weights, resets the optimiser, and on the first rank writes CORES_FILE. */
pith_status restart_redraw(Trainer *trainer);

#endif
