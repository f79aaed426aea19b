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

/* Without a branch on the values, which no processor could predict. There is at least one. */
static int count_below(const double *sorted, int count, double value) {
    int low = 0;
    for (; count > 1; count -= count / 2)
        low += (sorted[low + count / 2 - 1] < value) * (count / 2);
    return low + (sorted[low] < value);
}

/* A counting sort. `starts` has a place to spare, which the placing uses up. */
static void order_by_run(const int *run_of, int cases, Ranking *ranking) {
    int *next = ranking->starts + 1;
    for (int i = 0; i < cases; i++)
        next[run_of[i] + 1]++;
    for (int run = 1; run < 2 * ranking->levels; run++)
        next[run] += next[run - 1];
    for (int i = 0; i < cases; i++)
        ranking->order[next[run_of[i]]++] = i;
}

/* `sorted` and `run_of` have room for each case. */
static pith_status rank_class(Arena *arena, Tally *tally, int label, double *sorted, int *run_of) {
    const Outcomes *outcomes = &tally->outcomes;
    Ranking *ranking = &tally->rankings[label];
    int members = 0;
    for (int64_t i = 0; i < outcomes->cases; i++)
        if (outcomes->labels[i] == label)
            sorted[members++] = score_of(tally, i, label);
    if (members == 0)
        return PITH_OK;
    sort_ascending(sorted, (size_t)members);
    ranking->levels = 2 * members + 1;
    TRY_NEW(arena, ranking->order, outcomes->cases);
    TRY_NEW(arena, ranking->starts, 2 * ranking->levels + 2);
    for (int64_t i = 0; i < outcomes->cases; i++) {
        double score = score_of(tally, i, label);
        int below = count_below(sorted, members, score);
        int level = 2 * below + (below < members && sorted[below] == score);
        run_of[i] = 2 * level + (outcomes->labels[i] == label);
    }
    order_by_run(run_of, (int)outcomes->cases, ranking);
    return PITH_OK;
}

pith_status tally_create(Arena *arena, const Outcomes *outcomes, Tally *tally) {
    *tally = (Tally){.outcomes = *outcomes};
    double *sorted;
    int *run_of;
    TRY_NEW(arena, sorted, outcomes->cases);
    TRY_NEW(arena, run_of, outcomes->cases);
    TRY_NEW(arena, tally->normalisers, outcomes->cases);
    TRY_NEW(arena, tally->confidences, outcomes->cases);
    TRY_NEW(arena, tally->rankings, outcomes->classes);
    for (int64_t i = 0; i < outcomes->cases; i++) {
        tally->normalisers[i] =
            normaliser_of(outcomes->logits + i * outcomes->classes, outcomes->classes);
        tally->confidences[i] = exp(-tally->normalisers[i].log_sum);
    }
    for (int label = 0; label < outcomes->classes; label++)
        TRY(rank_class(arena, tally, label, sorted, run_of));
    return PITH_OK;
}

Level ranking_level(const Ranking *ranking, int level) {
    const int *start = ranking->starts + 2 * (size_t)level;
    return (Level){.members = start[2] - start[1], .others = start[1] - start[0]};
}

typedef struct {
    int in[LANES];
} Sums;

static inline Sums sum_run(const Ranking *ranking, int run, const Draws *draws) {
    const int first = ranking->starts[run], end = ranking->starts[run + 1];
    Sums sums = {{draws ? 0 : end - first}};
    for (int at = first; draws && at < end; at++) {
        const Draws drawn = draws[ranking->order[at]];
        for (int lane = 0; lane < LANES; lane++)
            sums.in[lane] += drawn.in[lane];
    }
    return sums;
}

/* The area under the ROC curve is the chance that a member outscores another case, with a tie as
 * half (Mann and Whitney's U). */
static void areas_under(const Ranking *ranking, const Draws *draws, double areas[LANES]) {
    double members[LANES] = {0}, others[LANES] = {0}, wins[LANES] = {0};
    for (int level = 0; level < ranking->levels; level++) {
        const Sums tied = sum_run(ranking, 2 * level, draws);
        const Sums own = sum_run(ranking, 2 * level + 1, draws);
        for (int lane = 0; lane < LANES; lane++) {
            wins[lane] += own.in[lane] * (others[lane] + tied.in[lane] / 2.0);
            members[lane] += own.in[lane];
            others[lane] += tied.in[lane];
        }
    }
    for (int lane = 0; lane < LANES; lane++)
        areas[lane] = wins[lane] / (members[lane] * others[lane]);
}

void tally_bins(const Tally *tally, const Draws *draws, int lane,
                ConfidenceBin bins[CONFIDENCE_BINS]) {
    memset(bins, 0, CONFIDENCE_BINS * sizeof *bins);
    for (int64_t i = 0; i < tally->outcomes.cases; i++) {
        double confidence = tally->confidences[i], weight = draws_of(draws, i, lane);
        ConfidenceBin *bin =
            &bins[confidence > 0 ? (int)ceil(confidence * CONFIDENCE_BINS) - 1 : 0];
        bin->cases += weight;
        bin->confidence += weight * confidence;
        bin->hits += weight * (tally->normalisers[i].answer == tally->outcomes.labels[i]);
    }
}

/* Sets the accuracy and the calibration error, and returns the sum of the weights. */
static double measure_answers(const Tally *tally, const Draws *draws, int lane, double *figures) {
    ConfidenceBin bins[CONFIDENCE_BINS];
    tally_bins(tally, draws, lane, bins);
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

static void count_classes(const Tally *tally, const Draws *draws, int lane, ClassCounts *counts) {
    for (int64_t i = 0; i < tally->outcomes.cases; i++) {
        int label = tally->outcomes.labels[i], answer = tally->normalisers[i].answer;
        double weight = draws_of(draws, i, lane);
        counts[label].members += weight;
        *(answer == label ? &counts[answer].hits : &counts[answer].false_alarms) += weight;
    }
}

size_t tally_scratch_bytes(const Tally *tally) {
    return (size_t)tally->outcomes.classes * sizeof(ClassCounts);
}

/* All but the classes' areas, which are there already. */
static void measure_lane(const Tally *tally, const Draws *draws, int lane, ClassCounts *counts,
                         double *figures) {
    memset(counts, 0, tally_scratch_bytes(tally));
    count_classes(tally, draws, lane, counts);
    double cases = measure_answers(tally, draws, lane, figures);
    double present = 0, sensitivities = 0, aurocs = 0;
    for (int label = 0; label < tally->outcomes.classes; label++) {
        ClassCounts count = counts[label];
        double *own = figures + class_figures_at(label);
        own[FIGURE_SENSITIVITY] = count.hits / count.members;
        own[FIGURE_SPECIFICITY] = 1 - count.false_alarms / (cases - count.members);
        if (!tally->rankings[label].order)
            continue;
        const double *known = count.members > 0 ? own : tally->whole + class_figures_at(label);
        present++;
        sensitivities += known[FIGURE_SENSITIVITY];
        aurocs += known[FIGURE_CLASS_AUROC];
    }
    figures[FIGURE_BALANCED] = sensitivities / present;
    figures[FIGURE_AUROC] = aurocs / present;
}

void tally_figures(const Tally *tally, const Draws *draws, void *scratch, double *figures) {
    const size_t width = (size_t)class_figures_at(tally->outcomes.classes);
    const int lanes = draws ? LANES : 1;
    for (int label = 0; label < tally->outcomes.classes; label++) {
        double areas[LANES];
        areas_under(&tally->rankings[label], draws, areas);
        for (int lane = 0; lane < lanes; lane++)
            figures[lane * width + class_figures_at(label) + FIGURE_CLASS_AUROC] = areas[lane];
    }
    for (int lane = 0; lane < lanes; lane++)
        measure_lane(tally, draws, lane, scratch, figures + lane * width);
}
