/* Stratified, seeded choices of samples. */
#ifndef PITH_DATA_SPLIT_H
#define PITH_DATA_SPLIT_H

#include "data/dataset.h"

/* How many of `pool` images the quota asks for: at least one, unless its share is 0. */
int quota_count(Quota quota, double pool);

/* Keeps at most `limit` samples, in their order, and the classes' shares. Needs no hashes. */
pith_status split_limit(Samples *samples, int classes, int64_t limit, uint64_t seed);

/* Moves `count` of the sorted training samples to the empty `part`: fewer if no more may move, and
 * with groups as near to it as whole ones come. Identical images and groups move together, or not
 * at all if another part has one of them too or an image has two labels. Every class keeps an image
 * for training. */
pith_status split_off(Dataset *dataset, Part part, int count, uint64_t seed);

/* Moves the chosen training samples to the empty `part`. */
pith_status split_move(Dataset *dataset, Part part, const bool *chosen);

#endif
