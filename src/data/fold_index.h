/* Which fold of a cross-validation each image was in. A model folder holds the folds' models as
 * folds/1, folds/2 and so on, and the index as folds/index.json: an object from an image's hash to
 * its fold. Without that folder it is a plain model. */
#ifndef PITH_DATA_FOLD_INDEX_H
#define PITH_DATA_FOLD_INDEX_H

#include "base/file.h"
#include "data/dataset.h"

#define FOLDS_FOLDER "folds"
#define FOLD_INDEX_FILE "index.json"

/* Folds count from 1. */
pith_status fold_folder(const char *model_folder, int fold, Path *path);

pith_status fold_index_add(json_t *index, Samples samples, int fold);
pith_status fold_index_write(const char *model_folder, json_t *index);

/* The caller releases `*index`, after a failure too. It is NULL for a plain model, and if
 * `model_folder` is. */
pith_status fold_index_read(const char *model_folder, json_t **index);

/* 0 for an image that was in none. */
int fold_of(const json_t *index, uint64_t hash);

#endif
