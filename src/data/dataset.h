/* A data set: found, checked and split before the first step. */
#ifndef PITH_DATA_DATASET_H
#define PITH_DATA_DATASET_H

#include "data/sample.h"
#include "io/fit.h"
#include "io/json.h"
#include "pith/train.h"

typedef enum { PART_TRAIN, PART_VAL, PART_TEST, PART_COUNT } Part;

enum {
    MAX_FOLDS = 1000,
    MOST_NAMED = 20, /* problems of one kind; the rest are only counted */
};

/* What is to be split off the training images for one part. */
typedef struct {
    double share;
    int64_t most;
} Quota;

typedef struct {
    int classes;
    const char *const *class_names;
    Samples parts[PART_COUNT]; /* each in the order of its hashes, which mixes the classes */
    const char *grouped_by;    /* such as "the column 'patient'"; NULL without groups */
    json_t *used_earlier;      /* as in the options */
    Quota val_quota;           /* its share is 0 if the validation images are the user's */
    ImageCache *cache;         /* NULL in a fold, whose samples use the whole's */
    Arena arena;
} Dataset;

typedef struct {
    const char *path;
    pith_holdout val, test;
    int64_t limit; /* the most images of each part; 0: all */
    uint64_t seed;
    size_t cache_bytes; /* the budget for keeping decoded images in memory */
    const pith_monitor *monitor;
    /* By the runs that the starting model came from. They are kept out of the test, and those that
     * were trained on are not split off for validation. The data set takes a reference. */
    json_t *used_earlier;
    pith_data_options reading;

    /* How the images will be loaded, so that checking them can fill the cache; or NULL. */
    const Fit *fit;
    pith_augment augment;

    /* If set, it gets the notices of what is wrong with the data, in the monitor's place, and files
     * that are missing or broken are left out without failing. */
    const pith_monitor *problems;
} DatasetOptions;

/* Those that a run's own options decide. `runtime` must outlive them. */
DatasetOptions dataset_options_of(const pith_train_options *options, const pith_runtime *runtime);

/* Finds the images, decodes each on the team of threads, and splits them. The same images and
 * options give the same parts. Leaves nothing to close on failure. */
pith_status dataset_open(const DatasetOptions *options, Dataset *dataset);

/* For scoring a model that has these classes, whose names must outlive the data set. Fills
 * PART_TEST alone: with the test folder or, without one, with every image. Ignores the options
 * `val` and `test`. */
pith_status dataset_open_for_eval(const DatasetOptions *options, const char *const *class_names,
                                  int classes, Dataset *dataset);

/* Fold `fold`, from 0, of a cross-validation, which `whole` must outlive. The pool is the training
 * images and the validation images that were split off them. PART_TEST is the fold, and validation
 * images are split off the rest as they were off the whole. Each image of the pool is in exactly
 * one fold, but for those that leak into the user's validation images or that the starting model
 * has used: these are always trained on. Leaves nothing to close on failure. */
pith_status dataset_fold(const Dataset *whole, int fold, int folds, uint64_t seed, Dataset *view);

static inline int dataset_images(const Dataset *dataset) {
    const Samples *parts = dataset->parts;
    return parts[PART_TRAIN].count + parts[PART_VAL].count + parts[PART_TEST].count;
}

/* Also takes a zeroed or closed data set. */
void dataset_close(Dataset *dataset);

/* Of each image's content, label and part, so the same wherever the files lie. */
uint64_t dataset_hash(const Dataset *dataset);

#endif
