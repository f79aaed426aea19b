/* The end of a run: scoring its model as it was saved, and writing down what was found. */
#ifndef PITH_API_RUN_SCORES_H
#define PITH_API_RUN_SCORES_H

#include "api/run.h"

/* Fails now, not after the training, if the scoring or the truth does not suit the data. */
pith_status run_scores_check(const Run *run, const Dataset *dataset);

/* Frees the trainer's network and the model, fills in the result, and writes the report,
 * predictions.csv and metrics.csv. */
pith_status run_finish(Run *run, const Dataset *dataset, pith_train_result *result);

#endif
