/* Outcomes, prepared so that they can be scored under any weights without sorting again. The scores
 * themselves weigh each case once, and a resample weighs it as often as it was drawn. */
#ifndef PITH_TRAIN_TALLY_H
#define PITH_TRAIN_TALLY_H

#include "base/arena.h"
#include "train/intervals.h"
#include "train/outcomes.h"
#include "train/softmax.h"

/* The cases by their place among the scores of one class's members: an odd level is a tie with
 * members, and an even one lies between them. Each level has a run of the others, then one of
 * members. */
typedef struct {
    int *order;  /* NULL for a class without members */
    int *starts; /* of each run in `order`, and the end of the last */
    int levels;
} Ranking;

typedef struct {
    Outcomes outcomes;
    Normaliser *normalisers; /* for each case */
    double *confidences;     /* the probability of each case's answer */
    Ranking *rankings;       /* for each class */

    /* The figures without draws. A resample that misses a rare class takes that class's from here,
     * or its means would be over the other classes alone. */
    const double *whole;
} Tally;

/* Takes O(cases log cases) for each class that has members. */
pith_status tally_create(Arena *arena, const Outcomes *outcomes, Tally *tally);

/* The figures of a tally are a list: these, and then CLASS_FIGURES for each class. */
enum { FIGURE_ACCURACY, FIGURE_BALANCED, FIGURE_AUROC, FIGURE_CALIBRATION, OVERALL_FIGURES };
enum { FIGURE_SENSITIVITY, FIGURE_SPECIFICITY, FIGURE_CLASS_AUROC, CLASS_FIGURES };

static inline int class_figures_at(int label) {
    return OVERALL_FIGURES + CLASS_FIGURES * label;
}

/* Writes a list for each lane or, without draws, one. Safe on several threads at once. */
void tally_figures(const Tally *tally, const Draws *draws, void *scratch, double *figures);
size_t tally_scratch_bytes(const Tally *tally);

/* Cases by the probability of their answer, in equal steps. */
enum { CONFIDENCE_BINS = 10 };

typedef struct {
    double cases, confidence, hits; /* sums */
} ConfidenceBin;

void tally_bins(const Tally *tally, const Draws *draws, int lane,
                ConfidenceBin bins[CONFIDENCE_BINS]);

/* The cases at one level of a ranking. */
typedef struct {
    double members, others;
} Level;

/* The ROC curve is their running sum from the last level. */
Level ranking_level(const Ranking *ranking, int level);

#endif
