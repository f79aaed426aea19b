/* How fast an answer falls when its most important patches are painted over with the image's mean
 * colour, and when as many random ones are: the deletion test of Petsiuk et al. (RISE, 2018). */
#ifndef PITH_TRAIN_FAITHFULNESS_H
#define PITH_TRAIN_FAITHFULNESS_H

#include "model/network.h"
#include "train/explanation.h"

/* `pixels` are the network's input for `count` images, and `answers` its logits and importance for
 * them. Sets the removals of each verdict. */
pith_status faithfulness_measure(Network *network, const uint8_t *pixels, int count,
                                 Predictions answers, Verdict *verdicts);

#endif
