/* A run's record of which image went to which part, by content. `folder` is the model's. */
#ifndef PITH_DATA_SPLIT_FILE_H
#define PITH_DATA_SPLIT_FILE_H

#include "data/dataset.h"

#define SPLIT_FILE "split.json"

pith_status split_file_write(const char *folder, const Dataset *dataset);

/* For resuming: fails unless the classes, images, labels and parts are the recorded ones. */
pith_status split_file_verify(const char *folder, const Dataset *dataset);

/* The images used by the runs that this one's starting model came from and, `with_own`, by this
 * one. NULL if there are none. The caller releases the set, after a failure too. */
pith_status split_file_read_used(const char *folder, bool with_own, json_t **used);

/* For scoring: takes all of those out of PART_TEST, and all of a group that has a recorded name,
 * with a notice, but for the ones in `fold_index`, which a fold can answer. Fails if none is left.
 * Does nothing if `folder` holds no record. */
pith_status split_file_leave_out(const char *folder, const json_t *fold_index, Dataset *dataset,
                                 const pith_monitor *monitor);

#endif
