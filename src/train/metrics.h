/* How good a classifier's answers are, as scikit-learn would score them. Free the scores with
 * pith_scores_free; after a failure there is nothing to free. With no cases, all are NaN. */
#ifndef PITH_TRAIN_METRICS_H
#define PITH_TRAIN_METRICS_H

#include "base/error.h"
#include "pith/scores.h"
#include "train/outcomes.h"
#include "train/softmax.h"

/* With more classes than this, `confusion` is NULL: it grows as their square, to 32 MB here. */
enum { MAX_CONFUSION_CLASSES = 2048 };

/* For independent images, with only the intervals that need no resampling. The arguments are those
 * of Outcomes. */
pith_status scores_compute(const float *logits, const int *labels, int64_t images, int classes,
                           pith_scores *scores);

/* With every interval. */
pith_status scores_resample(const Outcomes *outcomes, pith_scores *scores);

#endif
