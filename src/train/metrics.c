#include "train/metrics.h"

#include <stdlib.h>

#include "base/numbers.h"
#include "train/intervals.h"
#include "train/tally.h"

/* A resample reads each case once for each class. Large sets, whose intervals are narrow anyway,
 * get fewer. */
enum { MOST_READS = 200 * 1000 * 1000, FEWEST_RESAMPLES = 200 };

static void score_cases(const Tally *tally, pith_scores *scores) {
    const Outcomes *outcomes = &tally->outcomes;
    double loss = 0, squares = 0, largest_class = 0;
    for (int64_t i = 0; i < outcomes->cases; i++) {
        const float *logits = outcomes->logits + i * outcomes->classes;
        Normaliser normaliser = tally->normalisers[i];
        int label = outcomes->labels[i];
        loss -= log_probability(normaliser, logits[label]);
        for (int c = 0; c < outcomes->classes; c++) {
            double miss = exp(log_probability(normaliser, logits[c])) - (c == label);
            squares += miss * miss;
        }
        largest_class = fmax(largest_class, (double)++scores->per_class[label].count);
        if (scores->confusion)
            scores->confusion[label * outcomes->classes + normaliser.answer]++;
    }
    scores->loss = loss / (double)outcomes->cases;
    scores->brier = squares / (double)outcomes->cases;
    scores->majority_accuracy = largest_class / (double)outcomes->cases;
}

/* The figures, and the intervals that hold for independent cases. */
static void set_figures(const double *figures, pith_scores *scores) {
    double cases = (double)scores->images;
    scores->accuracy = figures[FIGURE_ACCURACY];
    scores->balanced_accuracy = figures[FIGURE_BALANCED];
    scores->auroc = isnan(scores->loss) ? NAN : figures[FIGURE_AUROC];
    scores->calibration_error = figures[FIGURE_CALIBRATION];
    scores->accuracy_ci = wilson_interval(scores->accuracy, cases);
    scores->balanced_accuracy_ci = scores->auroc_ci = scores->calibration_error_ci =
        PITH_NO_INTERVAL;
    for (int label = 0; label < scores->classes; label++) {
        const double *own = figures + class_figures_at(label);
        pith_class_scores *one = &scores->per_class[label];
        one->sensitivity = own[FIGURE_SENSITIVITY];
        one->specificity = own[FIGURE_SPECIFICITY];
        one->auroc = own[FIGURE_CLASS_AUROC];
        one->sensitivity_ci = wilson_interval(one->sensitivity, (double)one->count);
        one->specificity_ci = wilson_interval(one->specificity, cases - (double)one->count);
        one->auroc_ci = PITH_NO_INTERVAL;
    }
}

/* Resamples of flawless answers are all flawless. What bounds the figure then is the number of
 * independent cases behind it. */
static pith_interval unless_flat(pith_interval resampled, double figure, double independent) {
    return resampled.low == resampled.high ? wilson_interval(figure, independent) : resampled;
}

/* Wilson's interval is the better one for independent cases, so patients only ever widen it. */
static void widen(pith_interval *wilson, pith_interval resampled, double share, double patients) {
    *wilson = interval_hull(*wilson, unless_flat(resampled, share, patients));
}

static void set_resampled(const pith_interval *resampled, pith_scores *scores) {
    double cases = (double)scores->images, fewest = cases;
    double per_case = scores->patients ? (double)scores->patients / cases : 1;
    if (scores->patients)
        widen(&scores->accuracy_ci, resampled[FIGURE_ACCURACY], scores->accuracy, per_case * cases);
    for (int label = 0; label < scores->classes; label++) {
        const pith_interval *own = resampled + class_figures_at(label);
        pith_class_scores *one = &scores->per_class[label];
        double members = (double)one->count, others = cases - members;
        if (scores->patients) {
            widen(&one->sensitivity_ci, own[FIGURE_SENSITIVITY], one->sensitivity,
                  per_case * members);
            widen(&one->specificity_ci, own[FIGURE_SPECIFICITY], one->specificity,
                  per_case * others);
        }
        one->auroc_ci =
            unless_flat(own[FIGURE_CLASS_AUROC], one->auroc, per_case * fmin(members, others));
        fewest = members > 0 ? fmin(fewest, members) : fewest;
    }
    scores->balanced_accuracy_ci =
        unless_flat(resampled[FIGURE_BALANCED], scores->balanced_accuracy, per_case * fewest);
    scores->auroc_ci = unless_flat(resampled[FIGURE_AUROC], scores->auroc, per_case * fewest);
    /* Noise adds to a gap, so the resamples can all lie above the figure. */
    scores->calibration_error_ci =
        interval_hull(resampled[FIGURE_CALIBRATION],
                      (pith_interval){scores->calibration_error, scores->calibration_error});
}

static void measure_tally(const void *tally, const Draws *draws, void *scratch, double *figures) {
    tally_figures(tally, draws, scratch, figures);
}

static pith_status resample(Arena *scratch, const Tally *tally, pith_scores *scores) {
    const Outcomes *outcomes = &tally->outcomes;
    int64_t affordable = MOST_READS / (outcomes->cases * outcomes->classes);
    Bootstrap bootstrap = {outcomes->cases,
                           outcomes->patients,
                           (int)MIN(MAX(affordable, FEWEST_RESAMPLES), RESAMPLES),
                           class_figures_at(outcomes->classes),
                           measure_tally,
                           tally,
                           tally_scratch_bytes(tally)};
    pith_interval *intervals;
    TRY_NEW(scratch, intervals, bootstrap.figures);
    TRY(bootstrap_intervals(&bootstrap, intervals));
    set_resampled(intervals, scores);
    return PITH_OK;
}

static pith_status score(Arena *scratch, const Outcomes *outcomes, bool resamples,
                         pith_scores *scores) {
    size_t classes = (size_t)outcomes->classes;
    bool confusion = classes <= MAX_CONFUSION_CLASSES;
    scores->per_class = calloc(classes, sizeof *scores->per_class);
    scores->confusion = confusion ? calloc(classes * classes, sizeof *scores->confusion) : NULL;
    if (!scores->per_class || (confusion && !scores->confusion))
        return FAIL_NO_MEMORY();
    Tally tally;
    double *figures;
    void *room;
    TRY(tally_create(scratch, outcomes, &tally));
    TRY_NEW(scratch, figures, class_figures_at(outcomes->classes));
    TRY_SET(room, arena_allocate(scratch, tally_scratch_bytes(&tally), 1));
    tally_figures(&tally, NULL, room, figures);
    tally.whole = figures;
    score_cases(&tally, scores);
    set_figures(figures, scores);
    return resamples && outcomes->cases > 0 ? resample(scratch, &tally, scores) : PITH_OK;
}

static pith_status score_or_free(const Outcomes *outcomes, bool resamples, pith_scores *scores) {
    *scores =
        (pith_scores){outcomes->cases, outcomes->classes, .patients = outcomes->patients.count};
    Arena scratch = {0};
    pith_status status = score(&scratch, outcomes, resamples, scores);
    arena_free(&scratch);
    if (status != PITH_OK)
        pith_scores_free(scores);
    return status;
}

pith_status scores_compute(const float *logits, const int *labels, int64_t images, int classes,
                           pith_scores *scores) {
    return score_or_free(&(Outcomes){logits, labels, images, .classes = classes}, false, scores);
}

pith_status scores_resample(const Outcomes *outcomes, pith_scores *scores) {
    return score_or_free(outcomes, true, scores);
}

void pith_scores_free(pith_scores *scores) {
    if (!scores)
        return;
    free(scores->per_class);
    free(scores->confusion);
    *scores = (pith_scores){0};
}
