#include "train/tally.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "base/rank.h"

/* Logs rank as probabilities do, and still tell apart those that would round to 0 or 1. */
static double score_of(const Tally *tally, int64_t index, int label) {
    const Outcomes *outcomes = &tally->outcomes;
    return log_probability(tally->normalisers[index],
                           outcomes->logits[index * outcomes->classes + label]);
}

static int count_below(const double *sorted, int count, double value) {
    int low = 0, high = count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (sorted[middle] < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static pith_status rank_class(Arena *arena, Tally *tally, int label, double *sorted) {
    const Outcomes *outcomes = &tally->outcomes;
    Ranking *ranking = &tally->rankings[label];
    int members = 0;
    for (int64_t i = 0; i < outcomes->cases; i++)
        if (outcomes->labels[i] == label)
            sorted[members++] = score_of(tally, i, label);
    if (members == 0)
        return PITH_OK;
    sort_ascending(sorted, (size_t)members);
    TRY_NEW(arena, ranking->level_of, outcomes->cases);
    ranking->levels = 2 * members + 1;
    tally->most_levels = MAX(tally->most_levels, ranking->levels);
    for (int64_t i = 0; i < outcomes->cases; i++) {
        double score = score_of(tally, i, label);
        int below = count_below(sorted, members, score);
        ranking->level_of[i] = 2 * below + (below < members && sorted[below] == score);
    }
    return PITH_OK;
}

pith_status tally_create(Arena *arena, const Outcomes *outcomes, Tally *tally) {
    *tally = (Tally){.outcomes = *outcomes};
    double *sorted;
    TRY_NEW(arena, sorted, outcomes->cases);
    TRY_NEW(arena, tally->normalisers, outcomes->cases);
    TRY_NEW(arena, tally->rankings, outcomes->classes);
    for (int64_t i = 0; i < outcomes->cases; i++)
        tally->normalisers[i] =
            normaliser_of(outcomes->logits + i * outcomes->classes, outcomes->classes);
    for (int label = 0; label < outcomes->classes; label++)
        TRY(rank_class(arena, tally, label, sorted));
    return PITH_OK;
}

static double weight_of(const int *weights, int64_t index) {
    return weights ? weights[index] : 1;
}

void tally_levels(const Tally *tally, int label, const int *weights, Level *levels) {
    const Ranking *ranking = &tally->rankings[label];
    memset(levels, 0, (size_t)ranking->levels * sizeof *levels);
    for (int64_t i = 0; i < tally->outcomes.cases; i++) {
        Level *level = &levels[ranking->level_of[i]];
        *(tally->outcomes.labels[i] == label ? &level->members : &level->others) +=
            weight_of(weights, i);
    }
}

/* The area under the ROC curve is the chance that a member outscores another case, with a tie as
 * half (Mann and Whitney's U). */
static double area_under(const Level *levels, int count) {
    double members = 0, others = 0, wins = 0;
    for (const Level *level = levels; level < levels + count; level++) {
        wins += level->members * (others + level->others / 2);
        members += level->members;
        others += level->others;
    }
    return wins / (members * others);
}

void tally_bins(const Tally *tally, const int *weights, ConfidenceBin bins[CONFIDENCE_BINS]) {
    memset(bins, 0, CONFIDENCE_BINS * sizeof *bins);
    for (int64_t i = 0; i < tally->outcomes.cases; i++) {
        double confidence = exp(-tally->normalisers[i].log_sum), weight = weight_of(weights, i);
        ConfidenceBin *bin = &bins[(int)fmax(ceil(confidence * CONFIDENCE_BINS) - 1, 0)];
        bin->cases += weight;
        bin->confidence += weight * confidence;
        bin->hits += weight * (tally->normalisers[i].answer == tally->outcomes.labels[i]);
    }
}

/* Sets the accuracy and the calibration error, and returns the sum of the weights. */
static double measure_answers(const Tally *tally, const int *weights, double *figures) {
    ConfidenceBin bins[CONFIDENCE_BINS];
    tally_bins(tally, weights, bins);
    double cases = 0, hits = 0, gaps = 0;
    for (const ConfidenceBin *bin = bins; bin < bins + CONFIDENCE_BINS; bin++) {
        cases += bin->cases;
        hits += bin->hits;
        gaps += fabs(bin->confidence - bin->hits);
    }
    figures[FIGURE_ACCURACY] = hits / cases;
    figures[FIGURE_CALIBRATION] = gaps / cases;
    return cases;
}

typedef struct {
    double members, hits, false_alarms;
} ClassCounts;

static void count_classes(const Tally *tally, const int *weights, ClassCounts *counts) {
    for (int64_t i = 0; i < tally->outcomes.cases; i++) {
        int label = tally->outcomes.labels[i], answer = tally->normalisers[i].answer;
        double weight = weight_of(weights, i);
        counts[label].members += weight;
        *(answer == label ? &counts[answer].hits : &counts[answer].false_alarms) += weight;
    }
}

size_t tally_scratch_bytes(const Tally *tally) {
    return (size_t)tally->outcomes.classes * sizeof(ClassCounts) +
           (size_t)tally->most_levels * sizeof(Level);
}

void tally_figures(const Tally *tally, const int *weights, void *scratch, double *figures) {
    ClassCounts *counts = memset(scratch, 0, (size_t)tally->outcomes.classes * sizeof *counts);
    Level *levels = (Level *)(counts + tally->outcomes.classes);
    count_classes(tally, weights, counts);
    double cases = measure_answers(tally, weights, figures);
    double present = 0, sensitivities = 0, aurocs = 0;
    for (int label = 0; label < tally->outcomes.classes; label++) {
        ClassCounts count = counts[label];
        double *own = figures + class_figures_at(label);
        own[FIGURE_SENSITIVITY] = count.hits / count.members;
        own[FIGURE_SPECIFICITY] = 1 - count.false_alarms / (cases - count.members);
        own[FIGURE_CLASS_AUROC] = NAN;
        if (count.members == 0)
            continue;
        tally_levels(tally, label, weights, levels);
        own[FIGURE_CLASS_AUROC] = area_under(levels, tally->rankings[label].levels);
        present++;
        sensitivities += own[FIGURE_SENSITIVITY];
        aurocs += own[FIGURE_CLASS_AUROC];
    }
    figures[FIGURE_BALANCED] = sensitivities / present;
    figures[FIGURE_AUROC] = aurocs / present;
}
