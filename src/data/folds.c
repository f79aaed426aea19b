/* Cross-validation. Units are dealt, the largest first, each to the fold that has the least of its
 * classes so far. */
#include "data/draw.h"
#include "data/split.h"

typedef struct {
    int folds, classes;
    int *images; /* folds x classes */
    int *totals; /* of each fold */
} Deal;

/* What the unit would add to the sum of the squares of the fold's shares of the classes. */
static double crowding(const Deal *deal, const Draw *draw, const Unit *unit, int fold) {
    double sum = 0;
    for (int i = 0; i < unit->count; i++) {
        const int label = unit_sample(draw, unit, i)->label;
        const double size = draw->class_sizes[label];
        sum += deal->images[fold * deal->classes + label] / (size * size);
    }
    return sum;
}

static int deal_unit(Deal *deal, const Draw *draw, const Unit *unit) {
    int best = 0;
    double least = crowding(deal, draw, unit, 0);
    for (int fold = 1; fold < deal->folds; fold++) {
        const double cost = crowding(deal, draw, unit, fold);
        if (cost < least || (cost == least && deal->totals[fold] < deal->totals[best])) {
            best = fold;
            least = cost;
        }
    }
    for (int i = 0; i < unit->count; i++)
        deal->images[best * deal->classes + unit_sample(draw, unit, i)->label]++;
    deal->totals[best] += unit->count;
    return best;
}

static pith_status check_deal(const Deal *deal, const Draw *draw, const Dataset *dataset) {
    for (int at = 0; at < deal->folds * deal->classes; at++)
        if (deal->images[at] == draw->class_sizes[at % deal->classes])
            return FAIL(PITH_BAD_INPUT,
                        "--cv %d: class '%s' has too few %s to be both learnt and tested; add "
                        "some, or merge or drop it with --label-map",
                        deal->folds, dataset->class_names[at % deal->classes],
                        dataset->grouped_by ? "groups" : "images");
    return PITH_OK;
}

static pith_status split_fold(Arena *arena, Dataset *view, int fold, int folds, uint64_t seed) {
    Draw draw;
    TRY(draw_units(arena, view, PART_TEST, seed, &draw));
    if (draw.count < folds)
        return FAIL(
            PITH_BAD_OPTION, "--cv %d: there are only %d different %s%s; give fewer folds", folds,
            draw.count, view->grouped_by ? "groups" : "images",
            view->used_earlier ? " that the starting model has not met, by pixels or by name" : "");
    Deal deal = {.folds = folds, .classes = view->classes};
    TRY_NEW(arena, deal.images, (size_t)folds * (size_t)view->classes);
    TRY_NEW(arena, deal.totals, folds);
    draw_sort_by_size(&draw);
    for (const Unit *unit = draw.units; unit < draw.units + draw.count; unit++)
        if (deal_unit(&deal, &draw, unit) == fold)
            unit_choose(&draw, view, unit);
    TRY(check_deal(&deal, &draw, view));
    return split_move(view, PART_TEST, draw.chosen);
}

static pith_status fill_view(const Dataset *whole, int fold, int folds, uint64_t seed,
                             Dataset *view) {
    Samples *train = &view->parts[PART_TRAIN];
    const bool splits_val = whole->val_quota.share > 0;
    TRY(samples_append(&view->arena, train, whole->parts[PART_TRAIN]));
    TRY(samples_append(&view->arena, splits_val ? train : &view->parts[PART_VAL],
                       whole->parts[PART_VAL]));
    samples_sort(train);
    Arena scratch = {0};
    const pith_status status = split_fold(&scratch, view, fold, folds, seed);
    arena_free(&scratch);
    if (status != PITH_OK || !splits_val)
        return status;
    /* Another seed for each fold, or the same images would choose every fold's epoch. */
    return split_off(view, PART_VAL, quota_count(whole->val_quota, train->count),
                     seed + 1 + (uint64_t)fold);
}

pith_status dataset_fold(const Dataset *whole, int fold, int folds, uint64_t seed, Dataset *view) {
    *view = (Dataset){.classes = whole->classes,
                      .class_names = whole->class_names,
                      .grouped_by = whole->grouped_by,
                      .val_quota = whole->val_quota,
                      .used_earlier = json_incref(whole->used_earlier)};
    const pith_status status =
        folds < 2 || folds > MAX_FOLDS
            ? FAIL(PITH_BAD_OPTION, "--cv %d: give 2 to %d folds", folds, MAX_FOLDS)
            : fill_view(whole, fold, folds, seed, view);
    if (status != PITH_OK)
        dataset_close(view);
    return status;
}
