/* What `pith train` prints, for people or as JSON. */
#ifndef PITH_CLI_TRAIN_OUTPUT_H
#define PITH_CLI_TRAIN_OUTPUT_H

#include "pith/pith.h"

void print_fold(void *user, int fold, int folds);
void print_epoch(void *user, const pith_epoch *epoch);
void print_training(const pith_train_result *result);

#endif
