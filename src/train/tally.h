/* Outcomes, prepared so that they can be scored under any weights without sorting again. The scores
 * themselves weigh each case once, and a resample weighs it as often as it was drawn. */
#ifndef PITH_TRAIN_TALLY_H
#define PITH_TRAIN_TALLY_H

#include "base/arena.h"
#include "train/outcomes.h"
#include "train/softmax.h"

/* Each case's place among the scores of one class's members: an odd level is a tie with members,
 * and an even one lies between them. */
typedef struct {
    int *level_of; /* NULL for a class without members */
    int levels;
} Ranking;

typedef struct {
    Outcomes outcomes;
    Normaliser *normalisers; /* for each case */
    Ranking *rankings;       /* for each class */
    int most_levels;
} Tally;

/* Takes O(cases log cases) for each class that has members. */
pith_status tally_create(Arena *arena, const Outcomes *outcomes, Tally *tally);

/* The figures of a tally are a list: these, and then CLASS_FIGURES for each class. */
enum { FIGURE_ACCURACY, FIGURE_BALANCED, FIGURE_AUROC, FIGURE_CALIBRATION, OVERALL_FIGURES };
enum { FIGURE_SENSITIVITY, FIGURE_SPECIFICITY, FIGURE_CLASS_AUROC, CLASS_FIGURES };

static inline int class_figures_at(int label) {
    return OVERALL_FIGURES + CLASS_FIGURES * label;
}

/* `weights` has one for each case, or is NULL. Safe on several threads at once. */
void tally_figures(const Tally *tally, const int *weights, void *scratch, double *figures);
size_t tally_scratch_bytes(const Tally *tally);

/* Cases by the probability of their answer, in equal steps. */
enum { CONFIDENCE_BINS = 10 };

typedef struct {
    double cases, confidence, hits; /* sums */
} ConfidenceBin;

void tally_bins(const Tally *tally, const int *weights, ConfidenceBin bins[CONFIDENCE_BINS]);

/* The cases at one level of a ranking. */
typedef struct {
    double members, others;
} Level;

/* `levels` has room for the ranking's. The ROC curve is their running sum from the last. */
void tally_levels(const Tally *tally, int label, const int *weights, Level *levels);

#endif
