/* Looking at every image before any is used. */
#ifndef PITH_DATA_CHECK_H
#define PITH_DATA_CHECK_H

#include "data/dataset.h"

/* Decodes each sample on the team of threads, sets its size, hash and shrink, keeps what fits in
 * options->cache_bytes, and sorts the parts. Gives a notice for each broken file, then fails. */
pith_status check_images(const DatasetOptions *options, Dataset *dataset);

/* Notices for images that are in two parts, under two labels, or there twice. */
pith_status check_copies(const Dataset *dataset, const pith_monitor *monitor);

#endif
