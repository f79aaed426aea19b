#include "train/explanation.h"

#include "base/numbers.h"
#include "base/rank.h"
#include "train/intervals.h"

const double REMOVED_SHARES[PITH_REMOVALS] = {0, 0.05, 0.1, 0.25, 0.5};

/* Returns how many patches hold some of the region. */
static int mark_touched(const PatchMap *map, const Region *region, bool *touched) {
    Box seen = map->seen;
    int count = 0;
    for (int y = (int)ceil(seen.top - 0.5); y + 0.5 < seen.bottom; y++) {
        int row = (int)((y + 0.5 - seen.top) / (seen.bottom - seen.top) * map->rows);
        const uint8_t *inside = region->inside + (size_t)y * (size_t)region->width;
        for (int x = (int)ceil(seen.left - 0.5); x + 0.5 < seen.right; x++) {
            if (!inside[x])
                continue;
            int column = (int)((x + 0.5 - seen.left) / (seen.right - seen.left) * map->columns);
            count += !touched[row * map->columns + column];
            touched[row * map->columns + column] = true;
        }
    }
    return count;
}

static pith_localisation localise(const int *ranking, int core, const bool *touched, int truth) {
    int both = 0;
    for (int i = 0; i < core; i++)
        both += touched[ranking[i]];
    return (pith_localisation){touched[ranking[0]], (double)both / (core + truth - both)};
}

static double log_choose(int n, int k) {
    int sign; /* lgamma itself writes a global */
    return lgamma_r(n + 1, &sign) - lgamma_r(k + 1, &sign) - lgamma_r(n - k + 1, &sign);
}

/* The overlap of a random core with the truth is hypergeometric. */
static pith_localisation by_chance(int patches, int core, int truth) {
    double iou = 0;
    for (int both = MAX(1, core + truth - patches); both <= MIN(core, truth); both++)
        iou += exp(log_choose(truth, both) + log_choose(patches - truth, core - both) -
                   log_choose(patches, core)) *
               both / (core + truth - both);
    return (pith_localisation){(double)truth / patches, iou};
}

static pith_status localise_all(Arena *arena, const PatchMap *map, const Region *region,
                                Verdict *verdict) {
    int patches = map->rows * map->columns, *from_middle;
    bool *touched;
    float *nearness;
    TRY_NEW(arena, touched, patches);
    TRY_NEW(arena, nearness, patches);
    TRY_NEW(arena, from_middle, patches);
    for (int row = 0; row < map->rows; row++)
        for (int column = 0; column < map->columns; column++)
            nearness[row * map->columns + column] =
                -hypotf(2 * row + 1 - map->rows, 2 * column + 1 - map->columns);
    rank_descending(nearness, patches, from_middle);
    int truth = mark_touched(map, region, touched);
    verdict->has_truth = true;
    verdict->model = localise(map->ranking, map->core_count, touched, truth);
    verdict->middle = localise(from_middle, map->core_count, touched, truth);
    verdict->chance = by_chance(patches, map->core_count, truth);
    return PITH_OK;
}

pith_status explanation_localise(const PatchMap *map, const Region *truth, Verdict *verdict) {
    if (!truth->inside)
        return PITH_OK;
    Arena scratch = {0};
    pith_status status = localise_all(&scratch, map, truth, verdict);
    arena_free(&scratch);
    return status;
}

typedef struct {
    const Verdict *verdicts;
    int64_t count;
} Verdicts;

static void add(pith_localisation *sum, pith_localisation one, double weight) {
    sum->pointing += weight * one.pointing;
    sum->iou += weight * one.iou;
}

static pith_localisation divided(pith_localisation sum, int64_t count) {
    return (pith_localisation){sum.pointing / (double)count, sum.iou / (double)count};
}

/* What was not measured is zero in a verdict, and so 0 / 0 here. */
static pith_explanation_scores average(const Verdicts *all, const Draws *draws, int lane) {
    pith_explanation_scores total = {.images = all->count};
    double removed = 0;
    for (int64_t i = 0; i < all->count; i++) {
        const Verdict *one = &all->verdicts[i];
        int weight = draws_of(draws, i, lane);
        total.images_with_truth += weight * one->has_truth;
        removed += weight * one->has_removals;
        add(&total.model, one->model, weight);
        add(&total.chance, one->chance, weight);
        add(&total.middle, one->middle, weight);
        for (int step = 0; step < PITH_REMOVALS; step++) {
            total.without_core[step] += weight * one->without_core[step];
            total.without_random[step] += weight * one->without_random[step];
        }
    }
    total.model = divided(total.model, total.images_with_truth);
    total.chance = divided(total.chance, total.images_with_truth);
    total.middle = divided(total.middle, total.images_with_truth);
    for (int step = 0; step < PITH_REMOVALS; step++) {
        total.removed_share[step] = REMOVED_SHARES[step];
        total.without_core[step] /= removed;
        total.without_random[step] /= removed;
        total.faithfulness +=
            (total.without_random[step] - total.without_core[step]) / (PITH_REMOVALS - 1);
    }
    return total;
}

enum { POINTING, IOU, FAITHFULNESS, FIGURES };

static void measure(const void *verdicts, const Draws *draws, void *scratch, double *figures) {
    for (int lane = 0; lane < LANES; lane++, figures += FIGURES) {
        pith_explanation_scores scores = average(verdicts, draws, lane);
        figures[POINTING] = scores.model.pointing;
        figures[IOU] = scores.model.iou;
        figures[FAITHFULNESS] = scores.faithfulness;
    }
}

/* Resamples that all agree, as those of one image or one patient do, say nothing of the spread. */
static pith_interval if_spread(pith_interval resampled) {
    return resampled.high - resampled.low > 1e-12 ? resampled : PITH_NO_INTERVAL;
}

pith_status explanation_scores(const Verdict *verdicts, int64_t count, Patients patients,
                               pith_explanation_scores *scores) {
    const Verdicts all = {verdicts, count};
    *scores = average(&all, NULL, 0);
    bool measured = scores->images_with_truth > 0 || !isnan(scores->faithfulness);
    pith_interval resampled[FIGURES];
    TRY(bootstrap_intervals(
        &(Bootstrap){count, patients, measured ? RESAMPLES : 0, FIGURES, measure, &all, 0},
        resampled));
    scores->pointing_ci =
        interval_hull(wilson_interval(scores->model.pointing, (double)scores->images_with_truth),
                      patients.count ? resampled[POINTING] : PITH_NO_INTERVAL);
    scores->iou_ci = if_spread(resampled[IOU]);
    scores->faithfulness_ci = if_spread(resampled[FAITHFULNESS]);
    return PITH_OK;
}
