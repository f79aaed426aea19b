/* How good a classifier's answers are, as scikit-learn would score them. */
#ifndef PITH_TRAIN_METRICS_H
#define PITH_TRAIN_METRICS_H

#include "base/error.h"
#include "pith/model.h"

/* With more classes than this, `confusion` is NULL: it grows as their square, to 32 MB here. */
enum { MAX_CONFUSION_CLASSES = 2048 };

/* Writes `count` probabilities, unless `probabilities` is NULL; it may be `logits` itself. Returns
 * the log of the sum of exponentials: less a class's logit, that is its cross-entropy. */
double softmax(const float *logits, int count, float *probabilities);

/* `logits` is images x classes, and each label is below `classes`. Of equal logits the first is the
 * answer. With no images, every score is NaN. Takes O(images log images) for each class that has
 * images. Free the result with pith_scores_free; after a failure there is nothing to free. */
pith_status scores_compute(const float *logits, const int *labels, int64_t images, int classes,
                           pith_scores *scores);

#endif
