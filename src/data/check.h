/* Looking at every image before any is used. */
#ifndef PITH_DATA_CHECK_H
#define PITH_DATA_CHECK_H

#include "data/dataset.h"

static inline const pith_monitor *problems_monitor(const DatasetOptions *options) {
    return options->problems ? options->problems : options->monitor;
}

/* Decodes each sample on the team of threads, sets its size and hash, fills the cache, and sorts
 * the parts. Names each broken file, and then fails unless the options have `problems`. */
pith_status check_images(const DatasetOptions *options, Dataset *dataset);

/* Without groups of the user's, groups the checked images by the patients of their DICOM files. */
pith_status check_patients(const DatasetOptions *options, Dataset *dataset);

/* Notices for images that are in two parts, under two labels or there twice, and for groups that
 * are in two parts. */
pith_status check_copies(const Dataset *dataset, const pith_monitor *monitor);

#endif
