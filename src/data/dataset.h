/* A data set: found, checked and split before the first step. */
#ifndef PITH_DATA_DATASET_H
#define PITH_DATA_DATASET_H

#include "data/used.h"
#include "pith/train.h"

typedef enum { PART_TRAIN, PART_VAL, PART_TEST, PART_COUNT } Part;

typedef struct {
    int classes;
    const char *const *class_names;
    Samples parts[PART_COUNT]; /* each in the order of its hashes, which mixes the classes */
    json_t *used_earlier;      /* as in the options */
    Arena arena;
} Dataset;

typedef struct {
    const char *path;
    pith_holdout val, test;
    int64_t limit; /* the most images of each part; 0: all */
    uint64_t seed;
    size_t cache_bytes; /* the budget for keeping decoded images */
    const pith_monitor *monitor;
    /* By the runs that the starting model came from. They are kept out of the test, and those that
     * were trained on are not split off for validation. The data set takes a reference. */
    json_t *used_earlier;
} DatasetOptions;

/* Finds the images, decodes each on the team of threads, and splits them. The same images and
 * options give the same parts. Leaves nothing to close on failure. */
pith_status dataset_open(const DatasetOptions *options, Dataset *dataset);

/* For scoring a model that has these classes, whose names must outlive the data set. Fills
 * PART_TEST alone: with the test folder or, without one, with every image. Ignores the options
 * `val` and `test`. */
pith_status dataset_open_for_eval(const DatasetOptions *options, const char *const *class_names,
                                  int classes, Dataset *dataset);

/* Also takes a zeroed or closed data set. */
void dataset_close(Dataset *dataset);

#endif
