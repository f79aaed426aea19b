/* The images that a model has been trained or chosen on, and so must not be tested on. The set is a
 * JSON object from an image's hash, or its group's, to "train" or "val"; NULL is the empty set. */
#ifndef PITH_DATA_USED_H
#define PITH_DATA_USED_H

#include "data/dataset.h"

enum { HASH_DIGITS = 16 };

/* As text, since many readers of JSON round numbers past 2^53. */
typedef struct {
    char text[HASH_DIGITS + 1];
} HashText;

HashText hash_text(uint64_t hash);

/* A hash, so that a record does not show who the patients are. */
HashText group_text(const char *group);

/* Whether a group of that name, which may be NULL, was used. Two clinics may both number their
 * patients from 1. But leaving a stranger out of a test only widens an interval, whereas keeping a
 * known patient flatters the score. */
bool used_group(const json_t *used, const char *group);

bool used_at_all(const json_t *used, uint64_t hash);
bool used_for_training(const json_t *used, uint64_t hash);

/* Takes the used images out of PART_TEST, and those that share a group with one. An image in
 * `fold_index`, which may be NULL, stays, unless its group has a used image that is in no fold. */
pith_status used_leave_out(const json_t *used, const json_t *fold_index, Dataset *dataset,
                           int *left_out);

/* Takes out the images of used groups, but for those in `fold_index`. Gives the name of one such
 * group, or NULL if there is none. */
const char *used_leave_out_namesakes(const json_t *used, const json_t *fold_index, Samples *test);

/* Does both, with notices. Fails if no image is left. */
pith_status used_leave_out_of_eval(const json_t *used, const json_t *fold_index, Dataset *dataset,
                                   const pith_monitor *monitor);

/* The held-out images that share their pixels or their group with an image of an earlier part. */
typedef struct {
    int val, test;
} Leaks;

pith_status used_count_leaks(Arena *arena, const Dataset *dataset, Leaks *leaks);

#endif
