/* From a path to labelled samples, whatever the layout, with classes matched by name. */
#ifndef PITH_DATA_GATHER_H
#define PITH_DATA_GATHER_H

#include "data/source.h"

/* Tells the layout of the data set at `path`. */
pith_status source_open(Walk *walk, const char *path, const pith_data_options *options,
                        Source *source);

/* Fills the classes and PART_TRAIN of an empty data set. Fails without two classes of images,
 * and if all are of one group. */
pith_status gather_training(Walk *walk, const Source *source, Dataset *dataset);

/* Fills `part` with the source's part of that kind or, if it has none, with all of its images.
 * Fails on a class that the data set lacks; `owner` says whose classes those are. */
pith_status gather_held_out(Walk *walk, const Source *source, Part part, const char *owner,
                            Dataset *dataset);

#endif
