/* The pixels that a sample's views are resized from. For most images that is the image. A large one
 * is reduced once, and its views come from that.
 *
 * Which copy a view uses follows from the sample and the fit alone, so what the cache happens to
 * hold never changes a batch. */
#ifndef PITH_DATA_WORKING_COPY_H
#define PITH_DATA_WORKING_COPY_H

#include "data/sample.h"
#include "io/fit.h"
#include "pith/train.h"

/* Whether the working copies are reduced. They then show only the part that the fit keeps, and the
 * one for PITH_AUGMENT_NONE is the network's input. */
bool working_copy_is_reduced(const Sample *sample, const Fit *fit);

/* From the cache, or else decoded and offered to it. The caller releases the copy. */
pith_status working_copy_get(const Sample *sample, const Fit *fit, pith_augment augment,
                             Copy *copy);

/* Offers the cache what prediction and `augment` will need, while the file is decoded anyway. */
pith_status working_copies_keep(const Sample *sample, const Image *decoded, const Fit *fit,
                                pith_augment augment);

#endif
