/* Judging a ranking of patches: whether it points at the truth, and whether the answer rests on it.
 */
#ifndef PITH_TRAIN_EXPLANATION_H
#define PITH_TRAIN_EXPLANATION_H

#include "data/region.h"
#include "io/fit.h"
#include "pith/scores.h"
#include "train/outcomes.h"

/* An image's patches, numbered row by row. */
typedef struct {
    Box seen; /* the part of the image that they tile, from fit_box */
    int rows, columns;
    const int *ranking; /* all of them, the most important first */
    int core_count;     /* the first of the ranking */
    const float *importance;
    const int32_t *coreness; /* at how many folds each was core; NULL without folds */
} PatchMap;

/* What was found of one image's explanation. */
typedef struct {
    bool has_truth, has_removals;
    pith_localisation model, chance, middle;
    float without_core[PITH_REMOVALS], without_random[PITH_REMOVALS];
} Verdict;

extern const double REMOVED_SHARES[PITH_REMOVALS];

/* Sets the localisations, unless the region is empty. Safe on several threads at once. */
pith_status explanation_localise(const PatchMap *map, const Region *truth, Verdict *verdict);

pith_status explanation_scores(const Verdict *verdicts, int64_t count, Patients patients,
                               pith_explanation_scores *scores);

#endif
