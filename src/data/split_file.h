/* A run's record of which image went to which part, by content. `folder` is the model's. */
#ifndef PITH_DATA_SPLIT_FILE_H
#define PITH_DATA_SPLIT_FILE_H

#include "data/dataset.h"

pith_status split_file_write(const char *folder, const Dataset *dataset);

/* For resuming: fails unless the classes, images, labels and parts are the recorded ones. */
pith_status split_file_verify(const char *folder, const Dataset *dataset);

/* For scoring: takes the images that the run trained or validated on out of PART_TEST, with a
 * notice. Fails if none is left. Does nothing if `folder` holds no record. */
pith_status split_file_leave_out(const char *folder, Dataset *dataset, const pith_monitor *monitor);

#endif
