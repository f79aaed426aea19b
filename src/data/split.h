/* Stratified, seeded choices of samples. */
#ifndef PITH_DATA_SPLIT_H
#define PITH_DATA_SPLIT_H

#include "data/dataset.h"

/* Keeps at most `limit` samples, in their order, and the classes' shares. Needs no hashes. */
pith_status split_limit(Samples *samples, int classes, int64_t limit, uint64_t seed);

/* Moves up to `count` of the sorted training samples to the empty `part`. Identical images move
 * together, or not at all if they differ in label or another part has them too. Every class keeps
 * an image for training. */
pith_status split_off(Dataset *dataset, Part part, int count, uint64_t seed);

#endif
